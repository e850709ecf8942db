-- Device numbers, and the turns that tell a device from its copy.

CREATE OR REPLACE FUNCTION counterfoil.has_device(account_id integer, number bigint) RETURNS boolean
LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM counterfoil.devices d WHERE d.account_id = has_device.account_id AND d.device = number)
$$;

-- Keeps from every new device a number that the database may have forgotten. A number above 2^52 does
-- not raise the count, or one request could leave an account with no numbers to give.
CREATE OR REPLACE FUNCTION counterfoil.withhold_device(account_id integer, number bigint) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  IF number > 4503599627370496 OR counterfoil.has_device(account_id, number) THEN
    RETURN;
  END IF;
  UPDATE counterfoil.accounts a SET last_device = greatest(a.last_device, number) WHERE a.id = account_id;
  INSERT INTO counterfoil.withheld_devices VALUES (account_id, number) ON CONFLICT DO NOTHING;
END $$;

-- For operators: gives new devices numbers above `last`, and says where the count stands. A store that
-- printed a lower number before it was connected can still have that number.
CREATE OR REPLACE FUNCTION counterfoil.reserve_devices(account text, last bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  account_id integer := (counterfoil.current_account(account)).id;
BEGIN
  IF last IS NULL OR last NOT BETWEEN 0 AND 4503599627370496 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'last must be a whole number from 0 to 2^52';
  END IF;
  PERFORM counterfoil.commit_durably();
  UPDATE counterfoil.accounts SET last_device = greatest(last_device, last) WHERE id = account_id
  RETURNING last_device INTO last;
  RETURN last;
END $$;

-- Gives the number of the device that asks with `claim`, and makes that device if it is new.
CREATE OR REPLACE FUNCTION counterfoil.register_device(account_id integer, claim uuid, wanted bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  account counterfoil.accounts;
  number bigint;
BEGIN
  SELECT * INTO STRICT account FROM counterfoil.accounts a WHERE a.id = account_id FOR UPDATE;
  -- After a restore a claim can have two devices. `+ 0` keeps the search on the index of claims.
  SELECT min(d.device + 0) INTO number FROM counterfoil.devices d WHERE d.claim = claim AND d.account_id + 0 = account_id;
  IF number IS NOT NULL THEN
    RETURN number;
  END IF;
  number := CASE WHEN wanted <= 4503599627370496 THEN wanted END;
  IF account.gap_numbers @> number
    OR EXISTS (SELECT FROM counterfoil.withheld_devices w WHERE w.account_id = account_id AND w.device = number)
  THEN
    number := NULL;
  END IF;
  WHILE number IS NULL OR counterfoil.has_device(account_id, number) LOOP
    account.last_device := account.last_device + 1;
    number := account.last_device;
  END LOOP;
  UPDATE counterfoil.accounts a SET last_device = greatest(a.last_device, number) WHERE a.id = account_id;
  INSERT INTO counterfoil.devices (account_id, device, claim, first_gaps, gaps)
  VALUES (account_id, number, claim, account.gaps, account.gaps);
  RETURN number;
END $$;

-- Makes a device again that the database has forgotten, unless another request has just done so.
CREATE OR REPLACE FUNCTION counterfoil.remake_device(account_id integer, number bigint, claim uuid)
RETURNS void LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  account counterfoil.accounts;
BEGIN
  SELECT * INTO STRICT account FROM counterfoil.accounts a WHERE a.id = account_id FOR UPDATE;
  IF counterfoil.has_device(account_id, number) THEN
    RETURN;
  END IF;
  -- A number within a gap is one that an earlier restore is known to have forgotten.
  IF NOT account.gap_numbers @> number THEN
    -- Every number below this one may have been given too, so the gap starts above it.
    UPDATE counterfoil.accounts a
    SET last_device = number, gap_numbers = a.gap_numbers + int8multirange(int8range(a.last_device, number, '()'))
    WHERE a.id = account_id AND number > a.last_device AND number <= 4503599627370496;
    account := counterfoil.note_forgotten(account_id, account.gaps);
  END IF;
  INSERT INTO counterfoil.devices (account_id, device, claim, first_gaps, gaps)
  VALUES (account_id, number, claim, account.gaps, account.gaps);
END $$;

-- Judges a request's turn, and records the contact if it is accepted. The device's row stays locked.
CREATE OR REPLACE FUNCTION counterfoil.take_turn(
  account counterfoil.accounts, request jsonb,
  OUT verdict text, OUT caller counterfoil.devices, OUT repeated boolean
) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  claim uuid := request->>'claim';
  number bigint := request->>'device';
  turn bigint := request#>>'{turn,number}';
  token uuid := request#>>'{turn,token}';
  previous uuid := request#>>'{turn,previous}';
  log uuid := request->>'log';
  copy_of bigint := request->>'copyOf';
BEGIN
  IF number IS NULL THEN
    -- A restored database may have forgotten the original, whose number the copy must not get.
    PERFORM counterfoil.withhold_device(account.id, copy_of) WHERE copy_of IS NOT NULL;
    number := counterfoil.register_device(account.id, claim, (request->>'wanted')::bigint);
  END IF;
  LOOP
    SELECT * INTO caller FROM counterfoil.devices d WHERE d.account_id = account.id AND d.device = number FOR UPDATE;
    EXIT WHEN FOUND;
    PERFORM counterfoil.remake_device(account.id, number, claim);
  END LOOP;

  repeated := caller.turn = turn AND caller.token = token;
  IF caller.claim <> claim THEN
    -- The store will ask for a new number, which must not be another forgotten device's.
    PERFORM counterfoil.note_forgotten(account.id, caller.first_gaps);
    verdict := 'taken';
    RETURN;
  ELSIF caller.retired THEN
    -- Every copy must hear that it is retired. One that was told "stale" would sell under a new number.
    NULL;
  ELSIF turn > caller.turn + 1 THEN
    account := counterfoil.note_forgotten(account.id, caller.gaps);
  ELSIF NOT (caller.turn IS NULL OR repeated OR (turn = caller.turn + 1 AND caller.token IS NOT DISTINCT FROM previous)) THEN
    verdict := 'stale';
    RETURN;
  END IF;

  verdict := 'accepted';
  UPDATE counterfoil.devices d SET
    turn = turn,
    token = token,
    log = log,
    delivered = CASE WHEN d.log = log THEN d.delivered ELSE 0 END,
    copy_of = coalesce(d.copy_of, copy_of),
    retired = d.retired OR (request->>'retired')::boolean,
    version = (request->>'version')::double precision,
    last_contact_at = now(),
    clock_skew_ms = (request->>'time')::double precision - counterfoil.milliseconds(now()),
    gaps = greatest(d.gaps, account.gaps)
  WHERE d.account_id = account.id AND d.device = number RETURNING * INTO caller;
END $$;

CREATE OR REPLACE FUNCTION counterfoil.milliseconds(moment timestamptz) RETURNS bigint
LANGUAGE sql STABLE
RETURN floor(extract(epoch FROM moment) * 1000);

-- Says whether the account has such a device.
CREATE OR REPLACE FUNCTION counterfoil.retire(account text, device bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  PERFORM counterfoil.commit_durably();
  UPDATE counterfoil.devices d SET retired = true
  WHERE d.account_id = counterfoil.account_id(account) AND d.device = device;
  RETURN FOUND;
END $$;
