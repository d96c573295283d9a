-- Format 3. A row, a sighting, and the company, site or group that a row founds all draw on one series of numbers.

-- THE EVIDENCE only grows. An erasure alone may blank a sighting's cells and a row's id.

CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    cause INTEGER,  -- the entry that this one is a part of. All parts of a command follow it at once.
    time TEXT,  -- NULL, like who, if it is that of the cause
    who TEXT,
    action TEXT NOT NULL,  -- log.py lists the actions, and what the next four columns mean in each
    left_row INTEGER,
    right_row INTEGER,
    grain INTEGER NOT NULL,  -- 0 for site, 1 for company, 2 for group
    subject INTEGER,
    rule TEXT NOT NULL,
    score REAL,
    reason INTEGER,
    target INTEGER  -- the entry that an undo cancels, or the cancelled one that another entry restores
);
CREATE INDEX log_left ON entries (left_row);
CREATE INDEX log_right ON entries (right_row);
CREATE INDEX log_asked_left ON entries (left_row) WHERE action IN ('doubt', 'changed', 'different');
CREATE INDEX log_asked_right ON entries (right_row) WHERE action IN ('doubt', 'changed', 'different');
CREATE INDEX log_answers ON entries (id) WHERE action IN ('same', 'different', 'split');
CREATE INDEX log_numbers ON entries (subject) WHERE action IN ('split', 'leave', 'expel', 'move');
CREATE INDEX log_group_doubts ON entries (id) WHERE action = 'doubt' AND grain = 2;
CREATE INDEX log_names ON entries (id) WHERE action = 'rename';
CREATE INDEX log_commands ON entries (id) WHERE cause IS NULL;
CREATE INDEX log_target ON entries (target) WHERE target IS NOT NULL;
CREATE TABLE reasons (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    headers TEXT NOT NULL,  -- JSON
    roles TEXT NOT NULL,  -- JSON: the headers that took each role
    snapshot INTEGER NOT NULL,  -- whether the file was the whole source
    replaces_lines INTEGER NOT NULL DEFAULT 0  -- whether it replaced all earlier lines with its ids, as up to format 2
);

-- The sightings that each run held: the steps between their sorted numbers, as 32-bit little-endian, through zlib.
CREATE TABLE appearances (
    run INTEGER PRIMARY KEY,
    sightings BLOB NOT NULL,
    decimal_marks TEXT NOT NULL DEFAULT '{}'  -- JSON, as notations.py writes it
);

CREATE TABLE rows (
    id INTEGER PRIMARY KEY,  -- that of its first sighting
    source TEXT NOT NULL,
    source_id TEXT NOT NULL,
    identity INTEGER NOT NULL,  -- a hash of the source and the id, or of all cells if there is no id
    copy INTEGER NOT NULL  -- counts the rows of a file that have one identity, from 0
);
CREATE INDEX rows_identity ON rows (identity, copy);
CREATE INDEX rows_source_id ON rows (source_id);
CREATE INDEX rows_repeated ON rows (source, identity) WHERE copy > 0;

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    row INTEGER NOT NULL,
    run INTEGER NOT NULL,  -- the first run that held it
    digest INTEGER NOT NULL,  -- a hash of the cells and their roles
    name TEXT NOT NULL,
    cells TEXT  -- JSON, in the order of the run's headers, and NULL once the row is erased
);
CREATE INDEX sightings_row ON sightings (row);

-- Hashes of what was erased, by which a later ingest knows it.
CREATE TABLE erased (hash INTEGER PRIMARY KEY);

-- A row's line in `members` before each command that changed it.
CREATE TABLE changes (
    entry INTEGER NOT NULL,
    row INTEGER NOT NULL,
    sighting INTEGER NOT NULL, state TEXT NOT NULL, held INTEGER NOT NULL,
    site INTEGER NOT NULL, company INTEGER NOT NULL, grp INTEGER NOT NULL,
    PRIMARY KEY (entry, row)
) WITHOUT ROWID;

-- DERIVED from the runs and the log.

-- From this run on, the row has this sighting. NULL says that its source no longer has it.
CREATE TABLE versions (
    row INTEGER NOT NULL,
    run INTEGER NOT NULL,
    sighting INTEGER,
    PRIMARY KEY (row, run)
) WITHOUT ROWID;

CREATE TABLE members (
    row INTEGER PRIMARY KEY,
    sighting INTEGER NOT NULL,  -- the latest
    state TEXT NOT NULL,  -- active, retired, withdrawn (all its runs are undone) or erased
    held INTEGER NOT NULL,  -- whether it is in quarantine
    asked INTEGER NOT NULL,  -- whether a question or a `different` has ever named it
    site INTEGER NOT NULL,
    company INTEGER NOT NULL,
    grp INTEGER NOT NULL,
    rank INTEGER NOT NULL,  -- a company's field comes from the first row that has one, by rank and then number
    entry INTEGER  -- the merge that brought the row in
);
CREATE INDEX members_company ON members (company);
CREATE INDEX members_group ON members (grp) WHERE grp != company;
CREATE INDEX members_asked ON members (company) WHERE asked;
CREATE INDEX members_held ON members (company) WHERE held;
CREATE INDEX members_changed ON members (row) WHERE sighting != row OR state != 'active';

-- The open questions.
CREATE TABLE queue (
    entry INTEGER PRIMARY KEY,
    score REAL NOT NULL,
    left_company INTEGER NOT NULL,
    right_company INTEGER NOT NULL,
    held_company INTEGER,
    held_row INTEGER
);
CREATE INDEX queue_order ON queue (score DESC);
CREATE INDEX queue_left ON queue (left_company);
CREATE INDEX queue_right ON queue (right_company);
CREATE INDEX queue_held_company ON queue (held_company) WHERE held_company IS NOT NULL;
CREATE INDEX queue_held_row ON queue (held_row) WHERE held_row IS NOT NULL;

-- DERIVED by the normaliser. `meta` says which normaliser that was, and with which written rules.

-- Batches of sightings' numbers and their normalised records, as NumPy arrays. Any that is missing is made again.
CREATE TABLE normalized (id INTEGER PRIMARY KEY, version TEXT NOT NULL, content BLOB NOT NULL);
-- The words of each sighting's names and hosts. Their initials are indexed too, since S.A. would read every s and a.
CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', tokenize = ascii, detail = none, columnsize = 0, prefix = 1);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE VIEW log AS SELECT id, cause,
    coalesce(time, (SELECT time FROM entries WHERE id = own.cause)) AS time,
    coalesce(who, (SELECT who FROM entries WHERE id = own.cause)) AS who,
    action, left_row, right_row, grain, subject, rule, score,
    coalesce((SELECT text FROM reasons WHERE id = own.reason), '') AS reason, target
FROM entries AS own;
CREATE VIEW live_log AS SELECT * FROM log WHERE NOT EXISTS (SELECT 1 FROM entries WHERE target = log.id);
CREATE VIEW live_runs AS SELECT * FROM runs WHERE NOT EXISTS (SELECT 1 FROM entries WHERE target = runs.entry);
CREATE VIEW active AS SELECT * FROM members WHERE state = 'active';
CREATE VIEW listed AS SELECT * FROM active WHERE NOT held;
