-- Links, and the breaks between them. The handler has checked each link against its own hash.

DO $$ BEGIN
  CREATE TYPE counterfoil.link_event AS (
    seq bigint, chain uuid, link_seq bigint, sound boolean, value text, previous text, link json
  );
EXCEPTION WHEN duplicate_object THEN NULL;
END $$;

-- Whether the log holds links just before `seq`, and none of them has the value `previous`. Copies
-- that have parted each have a link there, and any one will do.
CREATE OR REPLACE FUNCTION counterfoil.breaks_chain(account_id integer, log uuid, chain uuid, seq bigint, previous text)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
  IF previous IS NULL OR seq = 1 THEN
    RETURN coalesce(previous <> '[null]', false);
  END IF;
  RETURN (
    SELECT coalesce(bool_and(l.value <> previous), false) FROM counterfoil.stored_links l
    WHERE l.chain = chain AND l.log = log AND l.seq = seq - 1 AND l.account_id = account_id);
END $$;

-- Whether any log has delivered this very link. Stores that parted before they had a log each send it.
CREATE OR REPLACE FUNCTION counterfoil.holds_link(account_id integer, event counterfoil.link_event)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
  RETURN EXISTS (
    SELECT FROM counterfoil.stored_links l
    WHERE l.chain = event.chain AND l.account_id = account_id AND l.seq = event.link_seq
      AND l.value IS NOT DISTINCT FROM event.value AND l.link::text = event.link::text);
END $$;

CREATE OR REPLACE FUNCTION counterfoil.store_links(caller counterfoil.devices, events counterfoil.link_event[])
RETURNS void LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  log uuid := caller.log;
  early_chains uuid[];
  early_seqs bigint[];
  doubtful record;
BEGIN
  SELECT array_agg(e.chain), array_agg(early.seq) INTO early_chains, early_seqs FROM (
    SELECT chain, unnest(range_agg(int8range(link_seq + 1, link_seq + 2))) AS seqs FROM unnest(events) GROUP BY chain
  ) e, LATERAL (
    SELECT DISTINCT l.seq FROM counterfoil.stored_links l
    WHERE l.chain = e.chain AND l.log = log AND l.seq >= lower(e.seqs) AND l.seq < upper(e.seqs)
      AND l.account_id = caller.account_id
  ) early;

  INSERT INTO counterfoil.stored_links
    (account_id, log, chain, seq, device, from_retired, sound, broken, value, previous, link)
  SELECT caller.account_id, log, e.chain, e.link_seq, caller.device, caller.retired, e.sound, e.sound IS FALSE,
    e.value, e.previous, e.link
  FROM unnest(events) e;

  -- Two kinds of link need a look: a new one that does not follow from its neighbour in this batch, and
  -- one that arrived before the link that it follows.
  FOR doubtful IN
    SELECT e.chain, e.link_seq AS seq FROM (
      SELECT chain, link_seq, previous, lag(link_seq) OVER links AS seq_before, lag(value) OVER links AS value_before
      FROM unnest(events) WINDOW links AS (PARTITION BY chain ORDER BY link_seq)
    ) e
    WHERE (e.seq_before = e.link_seq - 1 AND e.value_before = e.previous) IS NOT TRUE AND e.previous IS NOT NULL
    UNION SELECT * FROM unnest(early_chains, early_seqs)
  LOOP
    UPDATE counterfoil.stored_links l SET broken = NOT l.broken
    WHERE l.chain = doubtful.chain AND l.log = log AND l.seq = doubtful.seq AND l.account_id = caller.account_id
      AND l.sound IS NOT FALSE
      AND l.broken <> counterfoil.breaks_chain(l.account_id, l.log, l.chain, l.seq, l.previous);
  END LOOP;
END $$;
