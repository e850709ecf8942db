-- What `devices` and `documents` give, and the views for those who read with SQL.

CREATE OR REPLACE FUNCTION counterfoil.listed_document(held counterfoil.stored_documents) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object('doc', held.doc, 'device', held.device, 'version', held.version,
    'receivedAt', counterfoil.milliseconds(held.received_at), 'day', held.day, 'id', held.id::text);
END $$;

-- Gives up to `limit` documents, by date and then by arrival. The query is built from the filters that
-- are set, so that each combination gets the index that suits it.
CREATE OR REPLACE FUNCTION counterfoil.list_documents(filter jsonb) RETURNS SETOF json
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
  backwards boolean := filter->>'reverse';
BEGIN
  RETURN QUERY EXECUTE concat_ws(' ',
    'SELECT counterfoil.listed_document(d) FROM counterfoil.stored_documents d WHERE account_id = $1',
    CASE WHEN (filter->>'doubles')::boolean THEN 'AND is_double' ELSE 'AND NOT is_double' END,
    CASE WHEN filter ? 'series' THEN 'AND left(series, 64) COLLATE "C" = left($2, 64) AND series = $2' END,
    CASE WHEN filter ? 'device' THEN 'AND device = $3' END,
    CASE WHEN filter ? 'from' THEN 'AND day >= $4' END,
    CASE WHEN filter ? 'to' THEN 'AND day <= $5' END,
    CASE WHEN NOT filter ? 'after' THEN NULL WHEN backwards THEN 'AND (day, id) < ($6, $7)' ELSE 'AND (day, id) > ($6, $7)' END,
    CASE WHEN backwards THEN 'ORDER BY day DESC, id DESC' ELSE 'ORDER BY day, id' END,
    'LIMIT $8')
  USING counterfoil.account_id(filter->>'account'), filter->>'series', (filter->>'device')::bigint,
    (filter->>'from')::integer, (filter->>'to')::integer,
    (filter#>>'{after,day}')::integer, (filter#>>'{after,id}')::bigint, (filter->>'limit')::integer;
END $$;

CREATE OR REPLACE FUNCTION counterfoil.list_devices(account text) RETURNS SETOF json
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_nestloop = off SET jit = off AS $$
DECLARE
  id integer := counterfoil.account_id(account);
BEGIN
  RETURN QUERY
  SELECT json_build_object(
    'device', d.device, 'lastContactAt', counterfoil.milliseconds(d.last_contact_at), 'version', d.version,
    'clockSkewMs', d.clock_skew_ms, 'retired', d.retired, 'copyOf', d.copy_of,
    'missing', coalesce(m.stretches, '[]'), 'doubles', d.doubles,
    'brokenLink', (
      SELECT json_build_object('chain', l.link->'chain', 'key', l.link->'key', 'seq', l.seq)
      FROM counterfoil.stored_links l WHERE l.account_id = id AND l.device = d.device AND l.broken
      ORDER BY l.seq LIMIT 1))
  FROM counterfoil.devices d
  LEFT JOIN (
    SELECT device, json_agg(json_build_object('place', place, 'from', lower(stretch), 'to', upper(stretch) - 1)
      ORDER BY place::text COLLATE "C", stretch) AS stretches
    FROM counterfoil.missing, unnest(numbers) stretch WHERE account_id = id GROUP BY device
  ) m USING (device)
  WHERE d.account_id = id ORDER BY d.device;
END $$;

-- NULL for a time outside the years 1 to 9999, so that one odd clock cannot make a whole query fail.
CREATE OR REPLACE FUNCTION counterfoil.iso_time(value text) RETURNS timestamptz
LANGUAGE sql STABLE
RETURN CASE WHEN value ~ '^(?!0000)[0-9]{4}-' THEN value::timestamptz END;

CREATE OR REPLACE VIEW counterfoil.documents AS
SELECT a.name AS account, d.series, (d.doc->'key')::jsonb AS key, d.doc->>'period' AS period, d.number,
  d.doc->>'text' AS text,
  CASE WHEN d.day BETWEEN -719162 AND 2932896 THEN date '1970-01-01' + d.day END AS date,
  counterfoil.iso_time(d.doc->>'issuedAt') AS issued_at, d.doc->>'ref' AS ref,
  (d.doc->'data')::jsonb AS data, (d.doc->'personal')::jsonb AS personal, (d.doc->'extras')::jsonb AS extras,
  nullif((d.doc->'voided')::jsonb, 'null') AS voided,
  (d.doc->'amended')::jsonb AS amended, (d.doc->'erased')::jsonb AS erased,
  d.device, d.version, d.received_at, d.is_double, d.from_retired
FROM counterfoil.stored_documents d JOIN counterfoil.accounts a ON a.id = d.account_id;

CREATE OR REPLACE VIEW counterfoil.links AS
SELECT a.name AS account, l.link->>'chain' AS chain, (l.link->'key')::jsonb AS key, l.seq,
  counterfoil.iso_time(l.link->>'at') AS at, l.link->>'kind' AS kind,
  nullif((l.link->'doc')::jsonb, 'null') AS doc, (l.link->'data')::jsonb AS data, l.link->>'reason' AS reason,
  l.value::jsonb->0 AS value, (l.link->'previous')::jsonb AS previous,
  l.device, l.received_at, l.broken, l.from_retired
FROM counterfoil.stored_links l JOIN counterfoil.accounts a ON a.id = l.account_id;
