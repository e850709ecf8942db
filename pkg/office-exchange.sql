-- An exchange, in three steps that share a transaction: open, store, close. docs/reference/protocol.md
-- defines what they do. `exchange` runs all three, and the handler runs them one by one for `onEvent`.

-- Gives the `seq` of each held event among those that have these stamps, from `first_seq` on.
CREATE OR REPLACE FUNCTION counterfoil.held_events(account_id integer, log uuid, first_seq bigint, stamps bigint[])
RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
  last_seq bigint := first_seq + cardinality(stamps) - 1;
BEGIN
  -- A batch has at most 500 events, which bounds the search.
  RETURN ARRAY(
    SELECT DISTINCT seq
    FROM counterfoil.batches b,
      generate_series(greatest(first_seq, b.last_seq - cardinality(b.stamps) + 1), least(last_seq, b.last_seq)) seq
    WHERE b.account_id = account_id AND b.log = log AND b.last_seq >= first_seq AND b.last_seq < last_seq + 500
      AND b.stamps[(cardinality(b.stamps) - (b.last_seq - seq))::integer] = stamps[(seq - first_seq + 1)::integer]);
END $$;

-- Takes the turn, and finds where the events fit. The result, a "visit", is passed to the other steps.
-- Its `follows` says whether the events follow what is held, and `held` lists those that are held.
CREATE OR REPLACE FUNCTION counterfoil.open_exchange(request jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  account counterfoil.accounts := counterfoil.current_account(request->>'account');
  log uuid := request->>'log';
  after_seq bigint := request#>>'{after,seq}';
  stamps bigint[] := request->>'stamps';
  turn record;
  held bigint[];
BEGIN
  -- Copies are different devices with one log, and must not both find an event new.
  PERFORM pg_advisory_xact_lock(uuid_hash_extended(log, account.id));
  turn := counterfoil.take_turn(account, request);
  IF turn.verdict <> 'accepted' THEN
    RETURN jsonb_build_object('verdict', turn.verdict, 'time', counterfoil.milliseconds(clock_timestamp()));
  END IF;
  held := counterfoil.held_events(account.id, log, coalesce(after_seq, (request->>'firstSeq')::bigint),
    array_remove((request#>>'{after,stamp}')::bigint || stamps, NULL));
  RETURN jsonb_build_object('verdict', turn.verdict, 'caller', turn.caller, 'repeated', turn.repeated,
    'follows', after_seq IS NULL OR after_seq = ANY (held), 'held', array_remove(held, after_seq));
END $$;

-- Stores the events that are not held, and gives how many of their documents' events were news.
CREATE OR REPLACE FUNCTION counterfoil.store_events(visit jsonb, documents json, links json, grants jsonb)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  caller counterfoil.devices := jsonb_populate_record(NULL::counterfoil.devices, visit->'caller');
  held bigint[] := ARRAY(SELECT jsonb_array_elements(visit->'held')::bigint);
BEGIN
  IF grants <> '[]' THEN
    PERFORM counterfoil.raise_counter(account, granted->'place', (granted->>'last')::bigint)
    FROM counterfoil.accounts account, jsonb_array_elements(grants) granted
    WHERE account.id = caller.account_id AND (granted->>'seq')::bigint <> ALL (held);
  END IF;
  IF links::text <> '[]' THEN
    PERFORM counterfoil.store_links(caller, ARRAY(
      SELECT e FROM json_populate_recordset(NULL::counterfoil.link_event, links) e WHERE e.seq <> ALL (held)));
  END IF;
  RETURN counterfoil.store_documents(caller, ARRAY(
    SELECT e FROM json_populate_recordset(NULL::counterfoil.document_event, documents) e WHERE e.seq <> ALL (held)));
END $$;

-- Stores one event. Gives NULL if it was not news, `{}` for a link, and otherwise its document as it now
-- stands. An issue that only brings a change to a held document also gives that change's `kind`.
CREATE OR REPLACE FUNCTION counterfoil.store_event(visit jsonb, documents json, links json, grants jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  account_id integer := visit#>>'{caller,account_id}';
  event counterfoil.document_event := json_populate_record(NULL::counterfoil.document_event, documents->0);
  earlier json;
  changes text[];
  listed json;
  is_new_link boolean := event.kind IS NULL AND links->0 IS NOT NULL
    AND NOT counterfoil.holds_link(account_id, json_populate_record(NULL::counterfoil.link_event, links->0));
BEGIN
  IF event.kind = 'issue' AND coalesce(event.doc->'amended', event.doc->'erased') IS NOT NULL THEN
    earlier := (counterfoil.held_document(account_id, event)).doc;
  END IF;
  IF counterfoil.store_events(visit, documents, links, grants) = 0 THEN
    RETURN CASE WHEN is_new_link THEN '{}'::json END;
  END IF;
  listed := counterfoil.listed_document(counterfoil.held_document(account_id, event));
  IF earlier IS NULL THEN
    RETURN listed;
  END IF;
  changes := counterfoil.lacking_changes(earlier, event.doc);
  RETURN counterfoil.take_fields(listed, json_build_object('kind', changes[cardinality(changes)]), '{kind}');
END $$;

-- Records that the request's first `taken` events are held, and gives the answer.
CREATE OR REPLACE FUNCTION counterfoil.close_exchange(visit jsonb, request jsonb, drawn json, taken integer)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  caller counterfoil.devices := jsonb_populate_record(NULL::counterfoil.devices, visit->'caller');
  received bigint := coalesce((request#>>'{after,seq}')::bigint, 0);
  first_seq bigint := request->>'firstSeq';
  first_new integer := 1;
BEGIN
  -- The device forgets what the answer acknowledges.
  PERFORM counterfoil.commit_durably();
  IF NOT (visit->'follows')::boolean THEN
    received := CASE WHEN caller.delivered < received THEN caller.delivered ELSE 0 END;
  ELSE
    WHILE first_new <= taken AND visit->'held' @> to_jsonb(first_seq + first_new - 1) LOOP
      first_new := first_new + 1;
    END LOOP;
    IF taken > 0 THEN
      received := first_seq + taken - 1;
    END IF;
    IF first_new <= taken THEN
      INSERT INTO counterfoil.batches VALUES
        (caller.account_id, caller.log, received, ((request->>'stamps')::bigint[])[first_new:taken]);
    END IF;
    IF received > caller.delivered THEN
      UPDATE counterfoil.devices SET delivered = received WHERE account_id = caller.account_id AND device = caller.device;
    END IF;
    IF json_array_length(drawn) > 0 THEN
      PERFORM counterfoil.note_drawn(caller, drawn);
      PERFORM counterfoil.note_borrowed(caller, drawn);
    END IF;
  END IF;
  RETURN json_build_object('verdict', 'accepted', 'time', counterfoil.milliseconds(clock_timestamp()),
    'device', caller.device, 'received', received, 'delivered', caller.delivered, 'retired', caller.retired,
    'skip', counterfoil.tell_skips(caller, (visit->>'repeated')::boolean));
END $$;

CREATE OR REPLACE FUNCTION counterfoil.exchange(request jsonb, drawn json, documents json, links json, grants jsonb)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  visit jsonb := counterfoil.open_exchange(request);
  events integer := cardinality((request->>'stamps')::bigint[]);
BEGIN
  IF visit->>'verdict' <> 'accepted' THEN
    RETURN visit;
  END IF;
  IF events > 0 AND (visit->'follows')::boolean THEN
    PERFORM counterfoil.store_events(visit, documents, links, grants);
  END IF;
  RETURN counterfoil.close_exchange(visit, request, drawn, events);
END $$;

-- Settings for the functions through which the handler writes. Each statement in them is planned once,
-- and on an index. Otherwise a scan that suited an empty table would be kept as it grows, for good on
-- PGlite, which never analyzes by itself.
DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY '{exchange,open_exchange,store_event,close_exchange,grant_account_range}'::text[] LOOP
    EXECUTE format('ALTER FUNCTION counterfoil.%I SET plan_cache_mode = force_generic_plan SET enable_seqscan = off '
      'SET enable_bitmapscan = off SET jit = off SET lock_timeout = 20000', name);
  END LOOP;
END $$;
