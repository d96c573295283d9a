-- A store as format 1 wrote it. Every later version must open it whole, so never write this file again.
PRAGMA application_id = 1397117517;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE appearances (
    run INTEGER NOT NULL,
    row INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    sighting INTEGER NOT NULL,
    PRIMARY KEY (run, row)
) WITHOUT ROWID;
INSERT INTO "appearances" VALUES(1,1,'1',1);
INSERT INTO "appearances" VALUES(1,2,'2',2);
INSERT INTO "appearances" VALUES(1,3,'3',3);
INSERT INTO "appearances" VALUES(1,4,'4',4);
INSERT INTO "appearances" VALUES(2,1,'1',5);
INSERT INTO "appearances" VALUES(2,2,'2',6);
INSERT INTO "appearances" VALUES(3,1,'1',7);
CREATE TABLE records (
    sighting INTEGER PRIMARY KEY,
    words TEXT NOT NULL,  -- of all fields, between tabs
    shape BLOB NOT NULL,  -- the number of words in each field, and the coordinates
    sounds BLOB NOT NULL  -- of the name's words
);
CREATE TABLE keys (posting INTEGER PRIMARY KEY);
CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    cause INTEGER,  -- the command that this entry is a part of; NULL for a command
    time TEXT NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,  -- ingest, decisions, merge, same, different, doubt, inherit, undo
    left_sighting INTEGER,  -- when two companies join, the left one's id gives way
    right_sighting INTEGER,
    same_site INTEGER NOT NULL,  -- whether a merge, or the answer same to a doubt, also joins the two sites
    held INTEGER,  -- the company that a doubt quarantines
    rule TEXT NOT NULL,
    score REAL,
    reason TEXT NOT NULL,
    target INTEGER  -- the entry that an undo cancels
);
INSERT INTO "log" VALUES(1,NULL,'2027-01-02T18:40:52Z','ana','ingest',NULL,NULL,0,NULL,'',NULL,'erp as erp',NULL);
INSERT INTO "log" VALUES(2,NULL,'2027-01-02T18:40:53Z','ana','ingest',NULL,NULL,0,NULL,'',NULL,'crm as crm',NULL);
INSERT INTO "log" VALUES(3,2,'2027-01-02T18:40:53Z','ana','merge',5,1,1,NULL,'domain',1.0,'',NULL);
INSERT INTO "log" VALUES(4,2,'2027-01-02T18:40:53Z','ana','doubt',2,6,0,6,'',0.5,'same website; different registration numbers',NULL);
INSERT INTO "log" VALUES(5,NULL,'2027-01-02T18:40:53Z','ana','same',3,1,0,NULL,'manual',1.0,'',NULL);
INSERT INTO "log" VALUES(6,NULL,'2027-01-02T18:40:53Z','ana','same',4,2,0,NULL,'manual',1.0,'',NULL);
INSERT INTO "log" VALUES(7,NULL,'2027-01-02T18:40:53Z','ana','undo',NULL,NULL,0,NULL,'',NULL,'',6);
INSERT INTO "log" VALUES(8,7,'2027-01-02T18:40:53Z','ana','different',4,2,0,NULL,'decision',0.0,'a rejected merge',NULL);
INSERT INTO "log" VALUES(9,NULL,'2027-01-02T18:40:53Z','ana','ingest',NULL,NULL,0,NULL,'',NULL,'fair as fair',NULL);
INSERT INTO "log" VALUES(10,NULL,'2027-01-02T18:40:53Z','ana','undo',NULL,NULL,0,NULL,'',NULL,'',9);
CREATE TABLE members (
    sighting INTEGER PRIMARY KEY,
    active INTEGER NOT NULL,  -- 0 once every run that held the row is undone
    company INTEGER NOT NULL,
    site INTEGER NOT NULL,
    rank INTEGER NOT NULL,  -- a company's field comes from its lowest rank that has one
    entry INTEGER  -- the merge that brought the sighting in
);
INSERT INTO "members" VALUES(1,1,1,1,0,NULL);
INSERT INTO "members" VALUES(2,1,2,2,0,NULL);
INSERT INTO "members" VALUES(3,1,1,3,2,5);
INSERT INTO "members" VALUES(4,1,4,4,0,NULL);
INSERT INTO "members" VALUES(5,1,1,1,1,3);
INSERT INTO "members" VALUES(6,1,6,6,0,NULL);
INSERT INTO "members" VALUES(7,0,7,7,0,NULL);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('keys','fb17671b92442cc87f081369527147a77ea1a94b4631ae8326605f05d6bd6cec');
INSERT INTO "meta" VALUES('rules','{"account_per_contact": [], "always": [], "distributors": {"domains": [], "names": []}, "former_names": {}, "names_per_domain": 2, "never": [], "pairs_per_minute": 6.0, "shared_hosts": []}');
CREATE TABLE normalised (
    sighting INTEGER PRIMARY KEY,
    content INTEGER NOT NULL,  -- a hash of all of it
    marks INTEGER NOT NULL,  -- a hash of what vetoes compare
    terms TEXT NOT NULL  -- what a search reads
);
INSERT INTO "normalised" VALUES(1,-5216845260186552373,1166134460,'tarnwick tools  tarnwick.com');
INSERT INTO "normalised" VALUES(2,-8790493756629074718,1423243177,'okapi freight  okapi.com');
INSERT INTO "normalised" VALUES(3,-1450326496983848797,543964091,'tt holdings  ');
INSERT INTO "normalised" VALUES(4,5205202046874785121,543964091,'zorvane holdings  ');
INSERT INTO "normalised" VALUES(5,394090521065907088,1166134460,'tarnwick tools  tarnwick.com');
INSERT INTO "normalised" VALUES(6,6409802730772575042,1011774235,'okapi shipping  okapi.com');
INSERT INTO "normalised" VALUES(7,6843308546498222078,543964091,'brindle coffee  ');
CREATE TABLE queue (
    entry INTEGER PRIMARY KEY,
    score REAL NOT NULL,
    left_company INTEGER NOT NULL,
    right_company INTEGER NOT NULL,
    held INTEGER
);
INSERT INTO "queue" VALUES(4,0.5,2,6,6);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    roles TEXT NOT NULL,  -- JSON: the headers that took each role
    digest BLOB NOT NULL
);
INSERT INTO "runs" VALUES(1,1,'erp','erp','{"id":["id"],"name":["name"],"country":["country"],"website":["website"],"registration":["registration"]}',X'753EEB6D11A49EC7D917AC1C836392E5');
INSERT INTO "runs" VALUES(2,2,'crm','crm','{"id":["id"],"name":["company"],"country":["country"],"website":["website"],"registration":["registration"],"person":["contact"]}',X'FE344A16D928959574A1051259D027F6');
INSERT INTO "runs" VALUES(3,9,'fair','fair','{"name":["name"]}',X'3E3930C7513654DCC208A9EBB139B17B');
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
INSERT INTO "sightings" VALUES(1,'erp','1',1,'2027-01-02T18:40:52Z',X'346BD182148853556B4F659E0C4DAF75','Tarnwick Tools','','','','','','','tarnwick.com','','','','','','','','','','{"id":"1","name":"Tarnwick Tools","website":"tarnwick.com","registration":"","country":""}');
INSERT INTO "sightings" VALUES(2,'erp','2',1,'2027-01-02T18:40:52Z',X'3F10E490E9E7F62B3663B06545032A9C','Okapi Freight Ltd','','','','','GB','','okapi.com','','04512876','','','','','','','','{"id":"2","name":"Okapi Freight Ltd","website":"okapi.com","registration":"04512876","country":"GB"}');
INSERT INTO "sightings" VALUES(3,'erp','3',1,'2027-01-02T18:40:52Z',X'71FBE73F06B03A42A52690344D34319B','TT Holdings','','','','','','','','','','','','','','','','','{"id":"3","name":"TT Holdings","website":"","registration":"","country":""}');
INSERT INTO "sightings" VALUES(4,'erp','4',1,'2027-01-02T18:40:52Z',X'CC80E3D23B3EB00A53B5F874D0D6E888','Zorvane Holdings','','','','','','','','','','','','','','','','','{"id":"4","name":"Zorvane Holdings","website":"","registration":"","country":""}');
INSERT INTO "sightings" VALUES(5,'crm','1',2,'2027-01-02T18:40:53Z',X'6B639E3D27AD34CF42595CCADC1B8548','Tarnwick Tools Inc','','','','','','','tarnwick.com','','','','','Inés Ruiz','','','','','{"id":"1","company":"Tarnwick Tools Inc","website":"tarnwick.com","registration":"","country":"","contact":"Inés Ruiz"}');
INSERT INTO "sightings" VALUES(6,'crm','2',2,'2027-01-02T18:40:53Z',X'D24BC1BB6F63B6523E3438430CC7357B','Okapi Shipping Ltd','','','','','GB','','okapi.com','','09934121','','','','','','','','{"id":"2","company":"Okapi Shipping Ltd","website":"okapi.com","registration":"09934121","country":"GB","contact":""}');
INSERT INTO "sightings" VALUES(7,'fair','1',3,'2027-01-02T18:40:53Z',X'E59658555008DE1CE582156D389C9297','Brindle Coffee','','','','','','','','','','','','','','','','','{"name":"Brindle Coffee"}');
CREATE INDEX log_left ON log (left_sighting);
CREATE INDEX log_right ON log (right_sighting);
CREATE INDEX log_asked_left ON log (left_sighting) WHERE action IN ('doubt', 'different');
CREATE INDEX log_asked_right ON log (right_sighting) WHERE action IN ('doubt', 'different');
CREATE INDEX log_cause ON log (cause);
CREATE INDEX log_different ON log (id) WHERE action = 'different';
CREATE INDEX log_target ON log (target) WHERE target IS NOT NULL;
CREATE INDEX appearances_sighting ON appearances (sighting);
CREATE INDEX appearances_id ON appearances (source_id);
CREATE INDEX members_company ON members (company, rank);
CREATE INDEX queue_order ON queue (score DESC);
CREATE INDEX queue_left ON queue (left_company);
CREATE INDEX queue_right ON queue (right_company);
CREATE INDEX queue_held ON queue (held);
CREATE INDEX normalised_content ON normalised (content);
CREATE VIEW live_log AS SELECT * FROM log WHERE NOT EXISTS (SELECT 1 FROM log AS later WHERE later.target = log.id);
CREATE VIEW live_runs AS SELECT * FROM runs WHERE NOT EXISTS (SELECT 1 FROM log WHERE log.target = runs.entry);
CREATE VIEW listed AS SELECT * FROM members WHERE active AND NOT EXISTS (SELECT 1 FROM queue WHERE held = company);
CREATE TRIGGER log_no_update BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the table log is append-only'); END;
CREATE TRIGGER log_no_delete BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the table log is append-only'); END;
CREATE TRIGGER runs_no_update BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'the table runs is append-only'); END;
CREATE TRIGGER runs_no_delete BEFORE DELETE ON runs BEGIN SELECT RAISE(ABORT, 'the table runs is append-only'); END;
CREATE TRIGGER sightings_no_update BEFORE UPDATE ON sightings BEGIN SELECT RAISE(ABORT, 'the table sightings is append-only'); END;
CREATE TRIGGER sightings_no_delete BEFORE DELETE ON sightings BEGIN SELECT RAISE(ABORT, 'the table sightings is append-only'); END;
CREATE TRIGGER appearances_no_update BEFORE UPDATE ON appearances BEGIN SELECT RAISE(ABORT, 'the table appearances is append-only'); END;
CREATE TRIGGER appearances_no_delete BEFORE DELETE ON appearances BEGIN SELECT RAISE(ABORT, 'the table appearances is append-only'); END;
COMMIT;
