-- Ranges, kept by account. Keys fold as in ranges.sql, but are never refused for their length or for
-- a blank value, because a device would ask again for ever.

-- Gives the counter of a `{ series, key, period }`, made if need be. It is not locked.
CREATE OR REPLACE FUNCTION counterfoil.account_counter(account counterfoil.accounts, place jsonb)
RETURNS counterfoil.account_counters LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  series text := counterfoil.clean_text(place->>'series');
  period text := upper(counterfoil.clean_text(coalesce(place->>'period', '')));
  key jsonb := (
    SELECT coalesce(jsonb_object_agg(name, coalesce(counterfoil.fold_field(value), '')), '{}')
    FROM jsonb_each(place->'key') AS fields (name, value));
  hash bytea := counterfoil.hash_text(jsonb_build_array(series, key, period)::text);
  counter counterfoil.account_counters;
BEGIN
  LOOP
    SELECT * INTO counter FROM counterfoil.account_counters c WHERE c.account_id = account.id AND c.hash = hash;
    EXIT WHEN FOUND;
    INSERT INTO counterfoil.account_counters VALUES (account.id, hash, series, key, period, 0,
      counterfoil.gaps_behind(account.gaps, account.last_gap, account.restored_at))
    ON CONFLICT DO NOTHING;
  END LOOP;
  RETURN counter;
END $$;

-- Treats a counter's numbers up to `last` as granted, and gives where the counter stands.
CREATE OR REPLACE FUNCTION counterfoil.raise_counter(account counterfoil.accounts, place jsonb, last bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  counter counterfoil.account_counters := counterfoil.account_counter(account, place);
BEGIN
  -- Usually the counter is past `last`, and then no lock is taken.
  UPDATE counterfoil.account_counters c SET last = last
  WHERE c.account_id = account.id AND c.hash = counter.hash AND c.last < last;
  RETURN greatest(counter.last, last);
END $$;

-- For operators: continues an account's counter after existing numbers. Never moves backwards.
CREATE OR REPLACE FUNCTION counterfoil.advance_account(account text, series text, key jsonb, period text, last bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  IF last IS NULL OR last NOT BETWEEN 0 AND 9007199254740991 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'last must be a whole number from 0 to 2^53 - 1';
  END IF;
  IF jsonb_typeof(key) IS DISTINCT FROM 'object'
    OR EXISTS (SELECT FROM jsonb_each(key) field WHERE jsonb_typeof(field.value) NOT IN ('number', 'string'))
  THEN
    RAISE invalid_parameter_value USING MESSAGE = 'key must be a JSON object of texts and numbers, or {}';
  END IF;
  PERFORM counterfoil.commit_durably();
  RETURN counterfoil.raise_counter(counterfoil.current_account(account), jsonb_build_object(
    'series', counterfoil.clean_name('series', series), 'key', key, 'period', counterfoil.clean_period(period)), last);
END $$;

-- Raises unique_violation if another key of the series prints like this counter's.
CREATE OR REPLACE FUNCTION counterfoil.claim_account_signature(counter counterfoil.account_counters, signature text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  -- A key that claimed the signature before there were accounts keeps it.
  PERFORM counterfoil.claim_signature(counter.series, counter.key, signature) FROM counterfoil.signatures s
  WHERE s.series = counter.series AND s.signature_hash = counterfoil.hash_text(signature);
  -- Hashes stand in for the series and the key, which may be too long for ranges.sql.
  PERFORM counterfoil.claim_signature(
    format('account %s, series %s', counter.account_id, encode(counterfoil.hash_text(counter.series), 'hex')),
    jsonb_build_object('hash', encode(counterfoil.hash_text(counter.key::text), 'hex')),
    signature);
END $$;

-- Answers a request for a range with `{ from, to }`. A refusal is raised, so that it changes nothing.
CREATE OR REPLACE FUNCTION counterfoil.grant_account_range(request jsonb) RETURNS json
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  account counterfoil.accounts := counterfoil.current_account(request->>'account');
  device bigint := request->>'device';
  asked jsonb := request->'range';
  counter counterfoil.account_counters;
  granted counterfoil.account_grants;
  used bigint;
BEGIN
  PERFORM FROM counterfoil.devices d
  WHERE d.account_id = account.id AND d.device = device AND d.claim = (request->>'claim')::uuid AND NOT d.retired;
  IF NOT FOUND THEN
    RAISE SQLSTATE 'CF409' USING MESSAGE = 'The device is unknown or retired, or has another claim.';
  END IF;
  PERFORM counterfoil.commit_durably();
  counter := counterfoil.account_counter(account, asked);
  IF asked->>'signature' IS NOT NULL THEN
    BEGIN
      PERFORM counterfoil.claim_account_signature(counter, asked->>'signature');
    EXCEPTION WHEN unique_violation OR invalid_parameter_value THEN
      RAISE SQLSTATE 'CF409' USING MESSAGE = 'The key prints like another key of the series, which is in use.';
    END;
  END IF;
  SELECT * INTO STRICT counter FROM counterfoil.account_counters c
  WHERE c.account_id = account.id AND c.hash = counter.hash FOR UPDATE;

  -- A copy inherits its original's `requestId`, so an id is known only to the device that used it.
  SELECT * INTO granted FROM counterfoil.account_grants g
  WHERE g.account_id = account.id AND g.device = device AND g.request_id = asked->>'requestId';
  IF NOT FOUND THEN
    -- A server of the app's own may have granted numbers of this counter through ranges.sql.
    SELECT c.last INTO used FROM counterfoil.counters c
    WHERE (c.series, c.key, c.period) = (counter.series, counter.key, counter.period);
    used := greatest(used, counter.last) + 1000 * greatest(0, account.gaps - counter.gaps);
    IF used >= 9007199254740991 THEN
      RAISE SQLSTATE 'CF409' USING MESSAGE = 'The series has used every number that JavaScript can hold.';
    END IF;
    INSERT INTO counterfoil.account_grants VALUES (account.id, device, asked->>'requestId', counter.hash,
      used + 1, least(used + (asked->>'size')::bigint, 9007199254740991))
    RETURNING * INTO granted;
    UPDATE counterfoil.account_counters c SET last = granted.last, gaps = greatest(c.gaps, account.gaps)
    WHERE c.account_id = account.id AND c.hash = counter.hash;
  ELSIF granted.counter_hash <> counter.hash THEN
    RAISE SQLSTATE 'CF409' USING MESSAGE = 'The requestId was already used for another series, key or period.';
  END IF;
  RETURN json_build_object('from', granted.first, 'to', granted.last);
END $$;
