-- Format 1. The first four tables are the evidence and only grow. The others are derived from them.

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    cause INTEGER,  -- the command that this entry is a part of; NULL for a command
    time TEXT NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,  -- ingest, decisions, merge, same, different, doubt, inherit, undo
    left_sighting INTEGER,  -- when two companies join, the left one's id gives way
    right_sighting INTEGER,
    same_site INTEGER NOT NULL,  -- whether a merge, or the answer same to a doubt, also joins the two sites
    held INTEGER,  -- the company that a doubt quarantines, or the withdrawn sighting that an inherit is for
    rule TEXT NOT NULL,
    score REAL,
    reason TEXT NOT NULL,
    target INTEGER  -- the entry that an undo cancels
);
CREATE INDEX log_left ON log (left_sighting);
CREATE INDEX log_right ON log (right_sighting);
CREATE INDEX log_asked_left ON log (left_sighting) WHERE action IN ('doubt', 'different');
CREATE INDEX log_asked_right ON log (right_sighting) WHERE action IN ('doubt', 'different');
CREATE INDEX log_cause ON log (cause);
CREATE INDEX log_different ON log (id) WHERE action = 'different';
CREATE INDEX log_target ON log (target) WHERE target IS NOT NULL;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    roles TEXT NOT NULL,  -- JSON: the headers that took each role
    digest BLOB NOT NULL
);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    source_id TEXT NOT NULL,
    run INTEGER NOT NULL,  -- the first run that held the row
    time TEXT NOT NULL,
    digest BLOB NOT NULL UNIQUE,
    name TEXT, address TEXT, city TEXT, region TEXT, postcode TEXT, country TEXT,
    phone TEXT, website TEXT, email TEXT, registration TEXT, lat TEXT, lon TEXT,
    person TEXT, title TEXT, contact_email TEXT, contact_phone TEXT, verification TEXT,
    raw TEXT NOT NULL  -- JSON: every cell of the row
);

CREATE TABLE appearances (
    run INTEGER NOT NULL,
    row INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    sighting INTEGER NOT NULL,
    PRIMARY KEY (run, row)
) WITHOUT ROWID;
CREATE INDEX appearances_sighting ON appearances (sighting);
CREATE INDEX appearances_id ON appearances (source_id);

-- Where the log puts each sighting. A company or a site has the number of the sighting that founded it.
CREATE TABLE members (
    sighting INTEGER PRIMARY KEY,
    active INTEGER NOT NULL,  -- 0 once every run that held the row is undone
    company INTEGER NOT NULL,
    site INTEGER NOT NULL,
    rank INTEGER NOT NULL,  -- a company's field comes from its lowest rank that has one
    entry INTEGER  -- the merge that brought the sighting in
);
CREATE INDEX members_company ON members (company, rank);

-- The open doubts, one for each pair of companies.
CREATE TABLE queue (
    entry INTEGER PRIMARY KEY,
    score REAL NOT NULL,
    left_company INTEGER NOT NULL,
    right_company INTEGER NOT NULL,
    held INTEGER
);
CREATE INDEX queue_order ON queue (score DESC);
CREATE INDEX queue_left ON queue (left_company);
CREATE INDEX queue_right ON queue (right_company);
CREATE INDEX queue_held ON queue (held);

-- What the normaliser makes of each sighting. `meta` says which normaliser that was.
CREATE TABLE normalised (
    sighting INTEGER PRIMARY KEY,
    content INTEGER NOT NULL,  -- a hash of all of it
    marks INTEGER NOT NULL,  -- a hash of what vetoes compare
    terms TEXT NOT NULL  -- what a search reads
);
CREATE INDEX normalised_content ON normalised (content);
CREATE TABLE records (
    sighting INTEGER PRIMARY KEY,
    words TEXT NOT NULL,  -- of all fields, between tabs
    shape BLOB NOT NULL,  -- the number of words in each field, and the coordinates
    sounds BLOB NOT NULL  -- of the name's words
);
-- 34 bits of a key, then 30 bits of the sighting that stands for a content with that key.
CREATE TABLE keys (posting INTEGER PRIMARY KEY);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE VIEW live_log AS SELECT * FROM log WHERE NOT EXISTS (SELECT 1 FROM log AS later WHERE later.target = log.id);
CREATE VIEW live_runs AS SELECT * FROM runs WHERE NOT EXISTS (SELECT 1 FROM log WHERE log.target = runs.entry);
CREATE VIEW listed AS SELECT * FROM members WHERE active AND NOT EXISTS (SELECT 1 FROM queue WHERE held = company);
