-- What events do to documents.

-- An event that has a document. `counter` and `day` are computed by the handler.
DO $$ BEGIN
  CREATE TYPE counterfoil.document_event AS (
    seq bigint, kind text, version double precision,
    counter uuid, number bigint, origin text, series text, day integer, doc json
  );
EXCEPTION WHEN duplicate_object THEN NULL;
END $$;

-- Gives `target` with the named fields as `source` has them, or without those that `source` lacks.
CREATE OR REPLACE FUNCTION counterfoil.take_fields(target json, source json, names text[]) RETURNS json
LANGUAGE sql IMMUTABLE AS $$
  SELECT json_object_agg(key, value) FROM (
    SELECT * FROM json_each(target) WHERE key <> ALL (names)
    UNION ALL SELECT * FROM json_each(source) WHERE key = ANY (names)
  ) fields
$$;

-- Which of `data` and `personal` a document has, or with `present` false, lacks.
CREATE OR REPLACE FUNCTION counterfoil.parts(doc json, present boolean) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT part FROM unnest('{data,personal}'::text[]) part WHERE (doc->part IS NOT NULL) = present)
$$;

-- Gives a document as a void, an amendment or an erasure leaves it.
CREATE OR REPLACE FUNCTION counterfoil.changed_document(held json, kind text, sent json) RETURNS json
LANGUAGE sql IMMUTABLE
RETURN CASE
  WHEN kind = 'void' AND held#>'{voided,misdated}' IS NOT NULL THEN held
  WHEN kind = 'void' AND json_typeof(held->'voided') = 'object' THEN counterfoil.take_fields(held,
    json_build_object('voided', counterfoil.take_fields(held->'voided', sent->'voided', '{misdated}')), '{voided}')
  WHEN kind = 'void' THEN counterfoil.take_fields(held, sent, '{voided}')
  -- Another log may already have brought a later amendment.
  WHEN kind = 'amend' AND (sent#>>'{amended,count}')::numeric < (held#>>'{amended,count}')::numeric
    AND (sent#>>'{amended,at}') COLLATE "C" <= (held#>>'{amended,at}') THEN held
  -- A copy that has not heard of an erasure must not bring back what was erased.
  WHEN kind = 'amend' AND json_typeof(held->'erased') = 'object'
    THEN counterfoil.take_fields(held, sent, counterfoil.parts(held, true) || '{amended}'::text[])
  WHEN kind = 'amend' THEN counterfoil.take_fields(held, sent, '{data,personal,amended}')
  WHEN kind = 'erase' THEN counterfoil.take_fields(held, sent, counterfoil.parts(sent, false) || '{erased}'::text[])
END;

-- Gives what the document of an issue has had and the held one has not: 'amend', 'erase', or both in that
-- order. A store that logs a document from before its log sends it as it stands, with no such events.
CREATE OR REPLACE FUNCTION counterfoil.lacking_changes(held json, sent json) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN array_remove(ARRAY[
  CASE WHEN (sent#>>'{amended,count}')::numeric > coalesce((held#>>'{amended,count}')::numeric, 0) THEN 'amend' END,
  CASE WHEN json_typeof(sent->'erased') = 'object'
    AND (held->'erased' IS NULL OR counterfoil.parts(held, true) && counterfoil.parts(sent, false)) THEN 'erase' END
], NULL);

-- Gives the stored document that an event is about, or a row of NULLs.
CREATE OR REPLACE FUNCTION counterfoil.held_document(account_id integer, event counterfoil.document_event)
RETURNS counterfoil.stored_documents LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  held counterfoil.stored_documents;
BEGIN
  -- The lock on the first document of a number also guards its doubles.
  SELECT * INTO held FROM counterfoil.stored_documents d
  WHERE d.counter = event.counter AND d.account_id = account_id AND d.number = event.number AND NOT d.is_double
  FOR UPDATE;
  IF held.origin <> event.origin THEN
    SELECT * INTO held FROM counterfoil.stored_documents d
    WHERE d.counter = event.counter AND d.account_id = account_id AND d.number = event.number AND d.is_double
      AND d.origin = event.origin;
  END IF;
  RETURN held;
END $$;

-- Applies an event whose number is held, and says whether the event was news.
CREATE OR REPLACE FUNCTION counterfoil.apply_to_document(caller counterfoil.devices, event counterfoil.document_event)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  held counterfoil.stored_documents := counterfoil.held_document(caller.account_id, event);
  is_new boolean := held.id IS NULL;
BEGIN
  IF is_new THEN
    INSERT INTO counterfoil.stored_documents
      (account_id, day, counter, number, device, version, from_retired, series, origin, doc, is_double)
    VALUES (caller.account_id, event.day, event.counter, event.number, caller.device, event.version,
      caller.retired, event.series, event.origin, event.doc, true)
    RETURNING * INTO held;
    UPDATE counterfoil.devices SET doubles = doubles + 1
    WHERE account_id = caller.account_id AND device = caller.device;
  END IF;
  IF event.kind = 'issue' THEN
    -- The loop sets the event's kind, so that the event is applied as each change that it stands for.
    FOREACH event.kind IN ARRAY counterfoil.lacking_changes(held.doc, event.doc) LOOP
      PERFORM counterfoil.apply_to_document(caller, event);
    END LOOP;
    RETURN is_new OR event.kind <> 'issue';
  END IF;
  UPDATE counterfoil.stored_documents SET
    doc = counterfoil.changed_document(doc, event.kind, event.doc),
    from_retired = from_retired OR caller.retired,
    void_arrived = void_arrived OR event.kind = 'void',
    erasure_arrived = erasure_arrived OR event.kind = 'erase'
  WHERE account_id = held.account_id AND day = held.day AND id = held.id;
  RETURN NOT CASE event.kind WHEN 'void' THEN held.void_arrived WHEN 'erase' THEN held.erasure_arrived ELSE false END;
END $$;

-- Stores events that have documents, and gives how many of them were news.
CREATE OR REPLACE FUNCTION counterfoil.store_documents(caller counterfoil.devices, events counterfoil.document_event[])
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  counters uuid[];
  numbers bigint[];
  news integer := cardinality(events);
  event counterfoil.document_event;
BEGIN
  IF news = 0 THEN
    RETURN 0;
  END IF;
  -- Nearly every event issues a new number, so one statement stores the first document of each number.
  WITH inserted AS (
    INSERT INTO counterfoil.stored_documents
      (account_id, day, counter, number, device, version, from_retired, series, origin, doc)
    SELECT caller.account_id, day, counter, number, caller.device, version, caller.retired, series, origin, doc
    FROM unnest(events)
    ON CONFLICT (counter, account_id, number) WHERE NOT is_double DO NOTHING
    RETURNING counter, number
  )
  SELECT array_agg(counter), array_agg(number) INTO counters, numbers FROM inserted;
  PERFORM counterfoil.note_arrivals(caller.account_id, counters, numbers);
  IF cardinality(numbers) = news AND NOT EXISTS (SELECT FROM unnest(events) WHERE kind <> 'issue') THEN
    RETURN news;
  END IF;

  FOR event IN
    SELECT * FROM unnest(events) e WHERE e.seq NOT IN (
      SELECT earliest.seq FROM (
        SELECT DISTINCT ON (counter, number) seq, kind, counter, number FROM unnest(events) ORDER BY counter, number, seq
      ) earliest
      JOIN unnest(counters, numbers) inserted (counter, number) USING (counter, number)
      WHERE earliest.kind = 'issue')
  LOOP
    IF NOT counterfoil.apply_to_document(caller, event) THEN
      news := news - 1;
    END IF;
  END LOOP;
  RETURN news;
END $$;

-- For operators: erases a document that no device holds any more, and gives how many it found.
CREATE OR REPLACE FUNCTION counterfoil.erase_document(account text, device bigint, series text, text text, reason text)
RETURNS bigint LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  erased json := json_build_object('erased', json_build_object(
    'reason', reason, 'at', to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')));
  found_count bigint;
BEGIN
  IF btrim(coalesce(reason, '')) = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'reason must not be blank';
  END IF;
  PERFORM counterfoil.commit_durably();
  UPDATE counterfoil.stored_documents d SET doc = CASE
    -- A repeat must not go on to take the data that the first erasure kept.
    WHEN json_typeof(d.doc->'erased') = 'object' THEN d.doc
    WHEN d.doc->'personal' IS NOT NULL THEN counterfoil.take_fields(d.doc, erased, '{personal,erased}')
    ELSE counterfoil.take_fields(d.doc, erased, '{data,erased}')
  END
  WHERE d.account_id = counterfoil.account_id(account) AND d.device = device AND d.series = series
    AND d.doc->>'text' = text;
  GET DIAGNOSTICS found_count = ROW_COUNT;
  RETURN found_count;
END $$;
