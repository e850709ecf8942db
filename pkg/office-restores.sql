-- Accounts, and the gaps that a restore leaves in them.
--
-- A restored database has forgotten device numbers and ranges that are in use. So a restore leaves a
-- gap: a gap of n passes over n device numbers in each account, and 1,000 n numbers in each counter.
--
-- Gaps are applied at the next use. The office and each account keep the sum of their gaps in `gaps`,
-- and each row below them keeps the sum as it last saw it. A row that is made soon after a restore
-- may be one that was forgotten, so it starts with the last gap still to apply.

-- One row that is never changed. Its `xmin` survives VACUUM FULL, but not a dump and restore.
CREATE TABLE IF NOT EXISTS counterfoil.witness (single boolean PRIMARY KEY DEFAULT true CHECK (single));
INSERT INTO counterfoil.witness DEFAULT VALUES ON CONFLICT DO NOTHING;

-- A text that changes when the data is loaded again, or is served by another cluster or timeline.
CREATE OR REPLACE FUNCTION counterfoil.whereabouts() RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  -- A connection that can write stays with one cluster and timeline, so each looks only once.
  cluster text := nullif(current_setting('counterfoil.cluster', true), '');
BEGIN
  IF cluster IS NULL THEN
    BEGIN
      SELECT system_identifier || ' ' || left(pg_walfile_name(pg_current_wal_lsn()), 8)
      INTO cluster FROM pg_control_system();
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported THEN
      -- Some hosts withhold these functions.
      cluster := '';
    END;
    cluster := (SELECT oid FROM pg_database WHERE datname = current_database()) || ' ' || cluster;
    PERFORM set_config('counterfoil.cluster', cluster, false);
  END IF;
  RETURN (SELECT xmin FROM counterfoil.witness WHERE single) || ' ' || cluster;
END $$;

-- A role that may not see the cluster has only the start of the text, which is no sign of a move.
CREATE OR REPLACE FUNCTION counterfoil.has_moved(earlier text, here text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (starts_with(earlier, here) OR starts_with(here, earlier)) IS NOT TRUE;

-- The gap grows with the time that was lost. So a backup that is restored a second time also passes
-- over what was given out after its first restore.
CREATE OR REPLACE FUNCTION counterfoil.gap_since(last_contact_at timestamptz) RETURNS bigint
LANGUAGE sql STABLE
RETURN 1000 + greatest(0, floor(extract(epoch FROM now() - last_contact_at) / 60));

-- The `gaps` that a new row starts with.
CREATE OR REPLACE FUNCTION counterfoil.gaps_behind(gaps bigint, last_gap bigint, restored_at timestamptz)
RETURNS bigint LANGUAGE sql STABLE
RETURN gaps - CASE WHEN restored_at > now() - interval '30 days' THEN last_gap ELSE 0 END;

-- For operators: says that the database has been restored, and gives the gap that it leaves.
CREATE OR REPLACE FUNCTION counterfoil.note_restore(gap bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  IF gap NOT BETWEEN 1 AND 1000000000 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'gap must be a whole number from 1 to 1000000000';
  END IF;
  PERFORM counterfoil.commit_durably();
  gap := coalesce(gap, counterfoil.gap_since((SELECT max(last_contact_at) FROM counterfoil.devices)));
  UPDATE counterfoil.office
  SET gaps = gaps + gap, last_gap = gap, restored_at = now(), whereabouts = counterfoil.whereabouts()
  WHERE single;
  RETURN gap;
END $$;

-- For operators: says that the database has moved and lost nothing, so that no gap is left.
CREATE OR REPLACE FUNCTION counterfoil.note_move() RETURNS void
LANGUAGE sql AS $$
  UPDATE counterfoil.office SET whereabouts = counterfoil.whereabouts() WHERE single
$$;

-- Gives the office's row, after noting a restore if there has been one.
CREATE OR REPLACE FUNCTION counterfoil.current_office() RETURNS counterfoil.office
LANGUAGE plpgsql AS $$
DECLARE
  here text := counterfoil.whereabouts();
  office counterfoil.office;
BEGIN
  SELECT * INTO STRICT office FROM counterfoil.office WHERE single;
  IF counterfoil.has_moved(office.whereabouts, here) THEN
    -- Of several requests that notice at once, only the first finds the row unchanged.
    PERFORM FROM counterfoil.office WHERE single AND counterfoil.has_moved(whereabouts, here) FOR UPDATE;
    IF FOUND THEN
      -- A restore that left out the witness would otherwise be noticed again and again.
      INSERT INTO counterfoil.witness DEFAULT VALUES ON CONFLICT DO NOTHING;
      PERFORM counterfoil.note_restore();
    END IF;
    SELECT * INTO STRICT office FROM counterfoil.office WHERE single;
  END IF;
  RETURN office;
END $$;

-- Leaves a gap in one account, whose row the caller has locked.
CREATE OR REPLACE FUNCTION counterfoil.leave_gap(account_id integer, gap bigint, restored_at timestamptz)
RETURNS counterfoil.accounts LANGUAGE sql AS $$
  UPDATE counterfoil.accounts a SET
    last_device = a.last_device + gap,
    gap_numbers = a.gap_numbers + int8multirange(int8range(a.last_device, a.last_device + gap, '(]')),
    gaps = a.gaps + gap,
    last_gap = gap,
    restored_at = greatest(a.restored_at, leave_gap.restored_at)
  WHERE a.id = account_id RETURNING a
$$;

CREATE OR REPLACE FUNCTION counterfoil.hash_text(value text) RETURNS bytea
LANGUAGE sql STABLE
RETURN sha256(convert_to(value, 'UTF8'));

-- NULL for an account that the office has not met.
CREATE OR REPLACE FUNCTION counterfoil.account_id(account text) RETURNS integer
LANGUAGE sql STABLE AS $$
  SELECT id FROM counterfoil.accounts WHERE name_hash = counterfoil.hash_text(account)
$$;

-- Gives an account's row, made if need be, with the office's gaps applied. Every write starts here.
CREATE OR REPLACE FUNCTION counterfoil.current_account(account_name text) RETURNS counterfoil.accounts
LANGUAGE plpgsql AS $$
DECLARE
  office counterfoil.office := counterfoil.current_office();
  hash bytea := counterfoil.hash_text(account_name);
  account counterfoil.accounts;
BEGIN
  IF coalesce(account_name, '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'account must be text that is not empty';
  END IF;
  SELECT * INTO account FROM counterfoil.accounts WHERE name_hash = hash;
  IF NOT FOUND THEN
    INSERT INTO counterfoil.accounts (name, name_hash, office_gaps)
    VALUES (account_name, hash, counterfoil.gaps_behind(office.gaps, office.last_gap, office.restored_at))
    ON CONFLICT DO NOTHING;
    SELECT * INTO STRICT account FROM counterfoil.accounts WHERE name_hash = hash;
  END IF;
  IF account.office_gaps < office.gaps THEN
    SELECT * INTO STRICT account FROM counterfoil.accounts WHERE id = account.id FOR UPDATE;
  END IF;
  IF account.office_gaps < office.gaps THEN
    UPDATE counterfoil.accounts SET office_gaps = office.gaps WHERE id = account.id;
    account := counterfoil.leave_gap(account.id, office.gaps - account.office_gaps, office.restored_at);
  END IF;
  RETURN account;
END $$;

-- Leaves a gap because a device has shown that the database was restored. `gaps_before` is the account's
-- `gaps` at a time when that restore was still unknown, so a higher sum means that it has had its gap.
-- A device's word counts only in its own account.
CREATE OR REPLACE FUNCTION counterfoil.note_forgotten(account_id integer, gaps_before bigint)
RETURNS counterfoil.accounts LANGUAGE plpgsql AS $$
DECLARE
  account counterfoil.accounts;
BEGIN
  SELECT * INTO STRICT account FROM counterfoil.accounts WHERE id = account_id FOR UPDATE;
  IF gaps_before < account.gaps THEN
    RETURN account;
  END IF;
  RETURN counterfoil.leave_gap(account.id, counterfoil.gap_since(
    (SELECT max(d.last_contact_at) FROM counterfoil.devices d WHERE d.account_id = account.id)), now());
END $$;
