-- Grants ranges of numbers, so that many devices can share one Counterfoil series.
-- For PostgreSQL 14 or later, in a UTF8 database. Running this file again keeps the data.
--
-- A role that does not own the schema needs these, with its own name for your_role:
--   GRANT USAGE ON SCHEMA counterfoil TO your_role;
--   GRANT SELECT, INSERT, UPDATE ON counterfoil.counters TO your_role;
--   GRANT SELECT, INSERT ON counterfoil.grants, counterfoil.signatures TO your_role;
--
-- Call the functions under READ COMMITTED, the default. Under REPEATABLE READ or SERIALIZABLE, the
-- later of two overlapping grants on one counter fails with SQLSTATE 40001 and takes no numbers.
-- Repeat it, as a device does by itself.

CREATE SCHEMA IF NOT EXISTS counterfoil;

-- Trims what JavaScript trims, and composes accents.
CREATE OR REPLACE FUNCTION counterfoil.clean_text(value text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN normalize(btrim(value, E' \t\n\u000b\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005'
  '\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff'), NFC);

-- Values that read alike must share a counter, or two devices would print the same text. This
-- folds all that a device folds, and leading zeros too, since a format may pad a value with them.
CREATE OR REPLACE FUNCTION counterfoil.fold_value(value text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  -- Letter by letter and through the capital, which both of Greek's small sigmas share. ICU does it
  -- the same way whatever the database's locale.
  SELECT string_agg(CASE WHEN length(upper(small)) = 1 THEN lower(upper(small)) ELSE small END, '' ORDER BY place)
  INTO value
  FROM string_to_table(normalize(value, NFC), NULL) WITH ORDINALITY AS letters (letter, place),
    lower(letter COLLATE "und-x-icu") AS small;
  value := regexp_replace(value, '[\u2010-\u2014\u2212]', '-', 'g');
  value := regexp_replace(value, '[\t-\r \u0085\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]+', ' ', 'g');
  -- A space counts only between two characters that are not ASCII punctuation.
  value := regexp_replace(btrim(value), ' ?([!-/:-@[-`{-~]) ?', E'\\1', 'g');
  RETURN normalize(regexp_replace(value, '^[0 ]+(?=.)', ''), NFC);
END $$;

-- Folds one value of a key. Gives NULL for anything but a number or a text.
CREATE OR REPLACE FUNCTION counterfoil.fold_field(value jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN counterfoil.fold_value(CASE jsonb_typeof(value)
  WHEN 'number' THEN trim_scale(value::numeric)::text
  WHEN 'string' THEN value #>> '{}'
END);

CREATE OR REPLACE FUNCTION counterfoil.fold_key(key jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  field record;
  printed text;
  cleaned jsonb := '{}';
BEGIN
  IF jsonb_typeof(key) IS DISTINCT FROM 'object' OR octet_length(key::text) > 1800 THEN
    RAISE invalid_parameter_value USING MESSAGE =
      'key must be a JSON object of at most 1800 bytes, such as {"type": "A"} or {}';
  END IF;
  FOR field IN SELECT * FROM jsonb_each(key) LOOP
    printed := counterfoil.fold_field(field.value);
    IF coalesce(printed, '') = '' THEN
      RAISE invalid_parameter_value USING MESSAGE =
        format('key.%s must be a number or text that is not blank, not %s', field.key, field.value);
    END IF;
    cleaned := cleaned || jsonb_build_object(field.key, printed);
  END LOOP;
  RETURN cleaned;
END $$;

-- "No period" is stored as '', because a primary key cannot hold NULL.
CREATE OR REPLACE FUNCTION counterfoil.clean_period(period text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  label text := upper(counterfoil.clean_text(coalesce(period, '')));
BEGIN
  IF label !~ '^(|FY[0-9]{4}|[0-9]{4}(|-Q[1-4]|-W[0-9]{2}|-[0-9]{2}|-[0-9]{2}-[0-9]{2}))$' THEN
    RAISE invalid_parameter_value USING MESSAGE = format(
      'period must be null or a label such as 2026, FY2026, 2026-Q1, 2026-03, 2026-W01 or 2026-03-31, not %L',
      period);
  END IF;
  RETURN label;
END $$;

CREATE OR REPLACE FUNCTION counterfoil.clean_name(argument text, value text) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  cleaned text := counterfoil.clean_text(coalesce(value, ''));
BEGIN
  IF octet_length(cleaned) NOT BETWEEN 1 AND 800 THEN
    RAISE invalid_parameter_value USING MESSAGE = format('%s must be text of 1 to 800 bytes', argument);
  END IF;
  RETURN cleaned;
END $$;

-- The control table. Its checks stop a hand-written row that no request would ever match.
CREATE TABLE IF NOT EXISTS counterfoil.counters (
  series text CHECK (series = counterfoil.clean_text(series)),
  key jsonb CONSTRAINT key_is_folded CHECK (key = counterfoil.fold_key(key)),
  period text CHECK (period = counterfoil.clean_period(period)),
  last bigint NOT NULL CHECK (last BETWEEN 0 AND 9007199254740991),
  PRIMARY KEY (series, key, period)
);

-- Which store holds which numbers, and the answer to repeat when a request comes again.
CREATE TABLE IF NOT EXISTS counterfoil.grants (
  request_id text PRIMARY KEY,
  store_id text NOT NULL,
  series text NOT NULL,
  key jsonb NOT NULL,
  period text NOT NULL,
  first bigint NOT NULL,
  last bigint NOT NULL,
  granted_at timestamptz NOT NULL DEFAULT now()
);

-- The one key that may print a certain way, where two could.
CREATE TABLE IF NOT EXISTS counterfoil.signatures (
  series text,
  signature_hash bytea,
  key jsonb NOT NULL,
  PRIMARY KEY (series, signature_hash)
);

-- Counters whose keys were folded less, by an earlier version of this file, move to their folded
-- keys, and those that meet there go on from the highest. The functions below fold through
-- clean_key, which changes in this same statement: were it to change alone, a counter that had not
-- moved would start again at 1.
DO $upgrade$
DECLARE
  merged record;
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_constraint WHERE conrelid = 'counterfoil.counters'::regclass AND conname = 'key_is_folded'
  ) THEN
    ALTER TABLE counterfoil.counters DROP CONSTRAINT IF EXISTS counters_key_check;
    FOR merged IN
      SELECT series, period, jsonb_agg(key ORDER BY key) AS keys FROM counterfoil.counters
      GROUP BY series, counterfoil.fold_key(key), period HAVING count(*) > 1
    LOOP
      RAISE WARNING 'In series %, period "%", the keys % now share a counter', merged.series, merged.period, merged.keys
      USING HINT = 'If their format prints them alike, the ranges granted so far overlap. See counterfoil.grants.';
    END LOOP;
    WITH moved AS (DELETE FROM counterfoil.counters WHERE key <> counterfoil.fold_key(key) RETURNING *)
    INSERT INTO counterfoil.counters AS c
    SELECT series, counterfoil.fold_key(key), period, max(last) FROM moved GROUP BY 1, 2, 3
    ON CONFLICT (series, key, period) DO UPDATE SET last = greatest(c.last, excluded.last);
    -- This also refuses a request that still folds the earlier way.
    ALTER TABLE counterfoil.counters ADD CONSTRAINT key_is_folded CHECK (key = counterfoil.fold_key(key));
  END IF;
  CREATE OR REPLACE FUNCTION counterfoil.clean_key(key jsonb) RETURNS jsonb
  LANGUAGE sql IMMUTABLE AS 'SELECT counterfoil.fold_key(key)';
END $upgrade$;

-- Call it before grant_range for a request that has a signature. Keys such as ("a-b", "c") and
-- ("a", "b-c") may print alike, which only a device can tell. The first to ask keeps its way.
CREATE OR REPLACE FUNCTION counterfoil.claim_signature(series text, key jsonb, signature text) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  hash bytea := sha256(convert_to(signature, 'UTF8'));
  holder jsonb;
BEGIN
  series := counterfoil.clean_name('series', series);
  key := counterfoil.clean_key(key);
  IF coalesce(signature, '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'signature must be text that is not empty';
  END IF;
  INSERT INTO counterfoil.signatures VALUES (series, hash, key) ON CONFLICT DO NOTHING;
  SELECT s.key INTO STRICT holder FROM counterfoil.signatures s WHERE (s.series, s.signature_hash) = (series, hash);
  IF holder <> key THEN
    RAISE unique_violation USING MESSAGE =
      format('key %s prints like another key of series %L, which is in use', key, series);
  END IF;
END $$;

-- Makes this transaction wait for the disk, even where the database's default is not to.
CREATE OR REPLACE FUNCTION counterfoil.commit_durably() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('synchronous_commit') = 'off' THEN
    SET LOCAL synchronous_commit = on;
  END IF;
END $$;

-- Grants the next `size` numbers; both ends are included. A repeated request gets its first answer.
CREATE OR REPLACE FUNCTION counterfoil.grant_range(
  request_id text, store_id text, series text, key jsonb, period text, size integer,
  OUT "from" bigint, OUT "to" bigint
) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  used bigint;
  earlier counterfoil.grants;
BEGIN
  request_id := counterfoil.clean_name('requestId', request_id);
  store_id := counterfoil.clean_name('storeId', store_id);
  series := counterfoil.clean_name('series', series);
  key := counterfoil.clean_key(key);
  period := counterfoil.clean_period(period);
  IF size IS NULL OR size NOT BETWEEN 1 AND 1000000 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'size must be a whole number from 1 to 1000000';
  END IF;

  -- A grant that a crash forgot would be granted again.
  PERFORM counterfoil.commit_durably();

  -- FOR UPDATE locks nothing on a key's first use, so make the row first.
  INSERT INTO counterfoil.counters VALUES (series, key, period, 0) ON CONFLICT DO NOTHING;
  SELECT c.last INTO STRICT used FROM counterfoil.counters c
  WHERE (c.series, c.key, c.period) = (series, key, period) FOR UPDATE;

  -- Under the lock, so that a retry which overlaps its original sees it.
  SELECT * INTO earlier FROM counterfoil.grants g WHERE g.request_id = request_id;
  IF FOUND THEN
    IF (earlier.store_id, earlier.series, counterfoil.clean_key(earlier.key), earlier.period)
      <> (store_id, series, key, period) THEN
      RAISE unique_violation USING MESSAGE =
        format('requestId %L was already used for another store, series, key or period', request_id);
    END IF;
    "from" := earlier.first;
    "to" := earlier.last;
    RETURN;
  END IF;

  "from" := used + 1;
  "to" := least(used + size, 9007199254740991);
  IF "from" > "to" THEN
    RAISE sequence_generator_limit_exceeded USING MESSAGE =
      format('series %L has used every number that JavaScript can hold', series);
  END IF;
  UPDATE counterfoil.counters c SET last = "to" WHERE (c.series, c.key, c.period) = (series, key, period);
  INSERT INTO counterfoil.grants VALUES (request_id, store_id, series, key, period, "from", "to");
END $$;

-- Treats everything up to `last` as used, and gives where the counter stands. Never moves backwards.
CREATE OR REPLACE FUNCTION counterfoil.advance(series text, key jsonb, period text, last bigint)
RETURNS bigint LANGUAGE sql AS $$
  INSERT INTO counterfoil.counters AS c
  VALUES (counterfoil.clean_name('series', series), counterfoil.clean_key(key), counterfoil.clean_period(period), last)
  ON CONFLICT (series, key, period) DO UPDATE SET last = greatest(c.last, excluded.last)
  RETURNING c.last
$$;
