-- Head office's tables. `headOffice` loads ranges.sql and then the office-*.sql files, and may load
-- them again, so every statement can be repeated.
--
-- PostgreSQL holds neither NUL nor a lone surrogate. In every text here such a character, and U+FFFF
-- too, is written as U+FFFF and four hex digits.
--
-- A `counter` or `chain` column holds 128 bits of a hash, since a key can be too long for an index.
-- There are no foreign keys, because checking one locks the parent's row for each document.

-- The schema's version, and what is known of restores. It has one row.
CREATE TABLE IF NOT EXISTS counterfoil.office (
  single boolean PRIMARY KEY DEFAULT true CHECK (single),
  version integer NOT NULL,
  -- A hash of these files. A release that only mends a function keeps the version.
  files text NOT NULL,
  whereabouts text,
  -- See office-restores.sql for these three, here and in the tables below.
  gaps bigint NOT NULL DEFAULT 0,
  last_gap bigint NOT NULL DEFAULT 0,
  restored_at timestamptz
);

CREATE TABLE IF NOT EXISTS counterfoil.accounts (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL,
  name_hash bytea NOT NULL UNIQUE,
  -- A new device gets a number above this.
  last_device bigint NOT NULL DEFAULT 0,
  -- The device numbers that gaps have passed over. A forgotten device may have any of them.
  gap_numbers int8multirange NOT NULL DEFAULT '{}',
  -- The office's `gaps`, as far as they have been applied here.
  office_gaps bigint NOT NULL,
  gaps bigint NOT NULL DEFAULT 0,
  last_gap bigint NOT NULL DEFAULT 0,
  restored_at timestamptz
);

-- Each exchange rewrites its device's row, so the pages keep room for that.
CREATE TABLE IF NOT EXISTS counterfoil.devices (
  account_id integer,
  device bigint,
  claim uuid NOT NULL,
  copy_of bigint,
  retired boolean NOT NULL DEFAULT false,
  turn bigint,
  token uuid,
  -- The device's log, and the highest `seq` of it that the device has delivered.
  log uuid,
  delivered bigint NOT NULL DEFAULT 0,
  doubles bigint NOT NULL DEFAULT 0,
  version double precision,
  last_contact_at timestamptz,
  clock_skew_ms double precision,
  -- The account's `gaps` when the device was made, and at its last contact.
  first_gaps bigint NOT NULL,
  gaps bigint NOT NULL,
  PRIMARY KEY (account_id, device)
) WITH (fillfactor = 70);
CREATE INDEX IF NOT EXISTS devices_by_claim ON counterfoil.devices (claim);

-- Devices that a copy has named, and that the database did not know.
CREATE TABLE IF NOT EXISTS counterfoil.withheld_devices (
  account_id integer,
  device bigint,
  PRIMARY KEY (account_id, device)
);

-- The events that are held, as the stamps of consecutive events that end at `last_seq`.
CREATE TABLE IF NOT EXISTS counterfoil.batches (
  account_id integer NOT NULL,
  log uuid NOT NULL,
  last_seq bigint NOT NULL,
  stamps bigint[] NOT NULL
);
CREATE INDEX IF NOT EXISTS batches_by_seq ON counterfoil.batches (account_id, log, last_seq);

-- Read documents through the view `counterfoil.documents`.
CREATE TABLE IF NOT EXISTS counterfoil.stored_documents (
  account_id integer,
  -- The document's date, in days since 1970.
  day integer,
  id bigint GENERATED ALWAYS AS IDENTITY,
  counter uuid NOT NULL,
  number bigint NOT NULL,
  device bigint NOT NULL,
  version double precision NOT NULL,
  received_at timestamptz NOT NULL DEFAULT now(),
  is_double boolean NOT NULL DEFAULT false,
  from_retired boolean NOT NULL,
  void_arrived boolean NOT NULL DEFAULT false,
  erasure_arrived boolean NOT NULL DEFAULT false,
  series text NOT NULL,
  origin text NOT NULL,
  -- Unlike jsonb, json keeps the order of fields and the spelling of numbers.
  doc json NOT NULL,
  PRIMARY KEY (account_id, day, id)
);
CREATE UNIQUE INDEX IF NOT EXISTS documents_by_number
  ON counterfoil.stored_documents (counter, account_id, number) WHERE NOT is_double;
CREATE INDEX IF NOT EXISTS documents_by_device
  ON counterfoil.stored_documents (device, account_id, day, id) WHERE NOT is_double;
CREATE INDEX IF NOT EXISTS documents_by_series
  ON counterfoil.stored_documents ((left(series, 64) COLLATE "C"), account_id, day, id) WHERE NOT is_double;
CREATE UNIQUE INDEX IF NOT EXISTS doubles_by_number
  ON counterfoil.stored_documents (counter, account_id, number, origin) WHERE is_double;
CREATE INDEX IF NOT EXISTS doubles_by_day ON counterfoil.stored_documents (account_id, day, id) WHERE is_double;

-- Read links through the view `counterfoil.links`. Where copies have parted, a `seq` has several.
CREATE TABLE IF NOT EXISTS counterfoil.stored_links (
  account_id integer NOT NULL,
  log uuid NOT NULL,
  chain uuid NOT NULL,
  seq bigint NOT NULL,
  device bigint NOT NULL,
  received_at timestamptz NOT NULL DEFAULT now(),
  from_retired boolean NOT NULL,
  -- Whether the link agrees with its own hash. NULL if it has no hash that the server can check.
  sound boolean,
  broken boolean NOT NULL,
  -- As a JSON array of one. NULL if the device had lost the link.
  value text,
  -- Likewise. NULL unless the link before must have this value.
  previous text,
  -- The link without its value.
  link json NOT NULL
);
CREATE INDEX IF NOT EXISTS links_by_seq ON counterfoil.stored_links (chain, account_id, seq, log);
CREATE INDEX IF NOT EXISTS broken_links ON counterfoil.stored_links (account_id, device, seq) WHERE broken;

-- Numbers that a device has drawn and that have not arrived. `place` is the series, key and period.
CREATE TABLE IF NOT EXISTS counterfoil.missing (
  account_id integer,
  counter uuid,
  device bigint,
  place json NOT NULL,
  numbers int8multirange NOT NULL,
  PRIMARY KEY (account_id, counter, device)
);

-- Counters that a copy has used under this device's number, until the device is sure to have heard.
CREATE TABLE IF NOT EXISTS counterfoil.skips (
  account_id integer,
  device bigint,
  counter uuid,
  place json NOT NULL,
  last bigint NOT NULL,
  -- The turn that proves that the device has heard. NULL until it has been told.
  heard_by_turn bigint,
  PRIMARY KEY (account_id, device, counter)
);

-- The last number granted of each counter. `series`, `key` and `period` are folded as in ranges.sql.
CREATE TABLE IF NOT EXISTS counterfoil.account_counters (
  account_id integer,
  hash bytea,
  series text NOT NULL,
  key jsonb NOT NULL,
  period text NOT NULL,
  last bigint NOT NULL DEFAULT 0 CHECK (last BETWEEN 0 AND 9007199254740991),
  gaps bigint NOT NULL,
  PRIMARY KEY (account_id, hash)
);

-- Which device holds which numbers, and the answer to repeat when a request comes again.
CREATE TABLE IF NOT EXISTS counterfoil.account_grants (
  account_id integer,
  device bigint,
  request_id text,
  counter_hash bytea NOT NULL,
  first bigint NOT NULL,
  last bigint NOT NULL,
  granted_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_id, device, request_id)
);
