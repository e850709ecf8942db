-- What follows from the numbers that devices report drawing: missing numbers, and numbers to skip.

-- Takes documents that have just been stored off every device's missing numbers.
CREATE OR REPLACE FUNCTION counterfoil.note_arrivals(account_id integer, counters uuid[], numbers bigint[])
RETURNS void LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  arrived record;
BEGIN
  IF NOT EXISTS (SELECT FROM counterfoil.missing m WHERE m.account_id = account_id AND m.counter = ANY (counters)) THEN
    RETURN;
  END IF;
  FOR arrived IN
    SELECT a.counter, range_agg(int8range(a.number, a.number + 1)) AS numbers
    FROM unnest(counters, numbers) a (counter, number) GROUP BY a.counter ORDER BY a.counter
  LOOP
    UPDATE counterfoil.missing m SET numbers = m.numbers - arrived.numbers
    WHERE m.account_id = account_id AND m.counter = arrived.counter AND m.numbers && arrived.numbers;
    IF FOUND THEN
      DELETE FROM counterfoil.missing m
      WHERE m.account_id = account_id AND m.counter = arrived.counter AND isempty(m.numbers);
    END IF;
  END LOOP;
END $$;

-- Records which of the drawn numbers have no document.
--
-- A report may span every number, so the work is bounded in two ways. At most 20,000 documents are
-- looked at, from the highest number down, and a counter that has 10,000 stretches missing takes no
-- more. What is passed over lies below that many arrivals, or is reported again in the next exchange.
CREATE OR REPLACE FUNCTION counterfoil.note_drawn(caller counterfoil.devices, drawn json) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  budget integer := 20000;
  report record;
  stretch int8range;
  known int8multirange;
  absent int8multirange;
  held int8multirange;
  seen integer;
BEGIN
  FOR report IN
    SELECT counter, (array_agg(place))[1] AS place, range_agg(int8range("from", "to", '[]')) AS numbers
    FROM json_to_recordset(drawn) AS d (counter uuid, place json, "from" bigint, "to" bigint)
    GROUP BY counter ORDER BY counter
  LOOP
    SELECT numbers INTO known FROM counterfoil.missing
    WHERE account_id = caller.account_id AND counter = report.counter AND device = caller.device;
    CONTINUE WHEN known IS NOT NULL AND (SELECT count(*) FROM unnest(known)) >= 10000;
    absent := report.numbers - coalesce(known, '{}');
    FOR stretch IN SELECT * FROM unnest(absent) ORDER BY 1 DESC LOOP
      SELECT range_agg(int8range(number, number + 1)), count(*) INTO held, seen FROM (
        SELECT number FROM counterfoil.stored_documents
        WHERE counter = report.counter AND account_id = caller.account_id AND NOT is_double
          AND number >= lower(stretch) AND number < upper(stretch)
        ORDER BY number DESC LIMIT greatest(budget, 1)
      ) latest;
      CONTINUE WHEN seen = 0;
      budget := budget - seen;
      absent := absent - held;
      IF budget <= 0 THEN
        absent := absent - int8multirange(int8range(lower(stretch), lower(held)));
      END IF;
    END LOOP;
    CONTINUE WHEN isempty(absent);
    INSERT INTO counterfoil.missing AS m VALUES (caller.account_id, report.counter, caller.device, report.place, absent)
    ON CONFLICT (account_id, counter, device) DO UPDATE SET numbers = m.numbers + excluded.numbers;
  END LOOP;
END $$;

-- Records the numbers that the caller drew as a copy, under another device's number.
CREATE OR REPLACE FUNCTION counterfoil.note_borrowed(caller counterfoil.devices, drawn json) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  report record;
BEGIN
  FOR report IN
    SELECT "of", counter, (array_agg(place))[1] AS place, max("to") AS last
    FROM json_to_recordset(drawn) AS d (counter uuid, place json, "to" bigint, "of" bigint)
    WHERE "of" <> caller.device GROUP BY "of", counter ORDER BY "of", counter
  LOOP
    PERFORM counterfoil.withhold_device(caller.account_id, report."of");
    INSERT INTO counterfoil.skips AS s VALUES (caller.account_id, report."of", report.counter, report.place, report.last)
    ON CONFLICT (account_id, device, counter)
    DO UPDATE SET last = greatest(s.last, excluded.last), heard_by_turn = NULL;
  END LOOP;
END $$;

-- Gives the counters that the caller must skip, as `[{ place, last }]`.
CREATE OR REPLACE FUNCTION counterfoil.tell_skips(caller counterfoil.devices, repeated boolean) RETURNS json
LANGUAGE plpgsql AS $$
DECLARE
  skips json;
BEGIN
  PERFORM FROM counterfoil.skips WHERE account_id = caller.account_id AND device = caller.device LIMIT 1;
  IF NOT FOUND THEN
    RETURN '[]';
  END IF;
  DELETE FROM counterfoil.skips
  WHERE account_id = caller.account_id AND device = caller.device AND heard_by_turn <= caller.turn;
  -- A device that repeats a turn may yet take the earlier answer, which did not tell it.
  WITH told AS (
    UPDATE counterfoil.skips
    SET heard_by_turn = coalesce(heard_by_turn, caller.turn + CASE WHEN repeated THEN 2 ELSE 1 END)
    WHERE account_id = caller.account_id AND device = caller.device AND counter = ANY (ARRAY(
      SELECT counter FROM counterfoil.skips WHERE account_id = caller.account_id AND device = caller.device
      ORDER BY heard_by_turn, counter LIMIT 100))
    RETURNING place, last
  )
  SELECT coalesce(json_agg(told), '[]') INTO skips FROM told;
  RETURN skips;
END $$;
