-- One row for each text that an answer has had. Wide values live in the tables below it,
-- so that lists scan little.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    answer_id TEXT NOT NULL,
    content_hash TEXT NOT NULL,  -- empty if the record was unreadable
    indexed_at REAL NOT NULL,
    current INTEGER NOT NULL DEFAULT 0,
    erased INTEGER NOT NULL,
    department TEXT NOT NULL DEFAULT '',
    question_id TEXT,
    physician_id TEXT,
    judged_at REAL,
    counted INTEGER NOT NULL DEFAULT 0,  -- its verdict was read from the moderation topic
    model_action TEXT,
    tags INTEGER NOT NULL DEFAULT 0,
    rank REAL,
    sample_rate REAL,
    decision TEXT,
    decided_at REAL,
    reviewer TEXT,
    ruling_sent TEXT,  -- of its last verdict on the moderation topic
    ruling_due TEXT,  -- of its last review or undo
    overtaken INTEGER AS (current AND ruling_sent != ruling_due) STORED,
    decided INTEGER AS (decision IS NOT NULL) STORED,
    action TEXT AS (iif(current, coalesce(decision, model_action, ''), '')) STORED,
    waiting INTEGER AS (
        current AND NOT erased AND decision IS NULL
        AND (model_action IS 'review' OR sample_rate IS NOT NULL)
    ) STORED,
    UNIQUE (answer_id, content_hash)
);
CREATE INDEX queue ON versions (waiting, rank, id, tags, department) WHERE waiting = 1;
CREATE INDEX by_time ON versions (judged_at, id, action, tags, department);
CREATE INDEX decisions ON versions (decided, decided_at, id, tags, department) WHERE decided = 1;
CREATE INDEX overtaken ON versions (overtaken) WHERE overtaken = 1;
CREATE INDEX by_reviewer ON versions (reviewer, decided_at) WHERE reviewer IS NOT NULL;
CREATE INDEX by_physician ON versions (physician_id) WHERE physician_id IS NOT NULL;
CREATE INDEX by_question ON versions (question_id) WHERE question_id IS NOT NULL;

-- The only table that holds users' text.
CREATE TABLE texts (id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE, body BLOB);
CREATE TABLE verdicts (id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE, body BLOB);
CREATE TABLE reviews (id INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE, body BLOB);

-- The last record of each answer on the answers topic.
CREATE TABLE latest (
    answer_id TEXT PRIMARY KEY,
    version INTEGER NOT NULL UNIQUE REFERENCES versions ON DELETE CASCADE,
    partition INTEGER,
    offset INTEGER,
    sent_at REAL
) WITHOUT ROWID;

CREATE TABLE erasures (answer_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE profiles (physician_id TEXT PRIMARY KEY, body BLOB) WITHOUT ROWID;
CREATE TABLE flags (key TEXT PRIMARY KEY, physician_id TEXT, share REAL, body BLOB);
CREATE INDEX flags_by_physician ON flags (physician_id);

-- The next offset to read.
CREATE TABLE positions (
    topic TEXT, partition INTEGER, offset INTEGER, PRIMARY KEY (topic, partition)
) WITHOUT ROWID;

CREATE TABLE state (identity TEXT NOT NULL, needs_scrub INTEGER NOT NULL DEFAULT 0);

-- Hourly counts for the overview.
CREATE TABLE tally (
    hour INTEGER, series TEXT, name TEXT, count INTEGER, PRIMARY KEY (series, name, hour)
) WITHOUT ROWID;

-- The number of versions under each combination of filters.
CREATE TABLE totals (
    waiting INTEGER, action TEXT, decided INTEGER, tags INTEGER, department TEXT, count INTEGER,
    PRIMARY KEY (waiting, action, decided, tags, department)
) WITHOUT ROWID;

CREATE TRIGGER count_insert AFTER INSERT ON versions BEGIN
    INSERT INTO totals VALUES (new.waiting, new.action, new.decided, new.tags, new.department, 1)
        ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER count_update AFTER UPDATE ON versions BEGIN
    INSERT INTO totals VALUES
        (old.waiting, old.action, old.decided, old.tags, old.department, -1),
        (new.waiting, new.action, new.decided, new.tags, new.department, 1)
        ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TRIGGER count_delete AFTER DELETE ON versions BEGIN
    INSERT INTO totals VALUES (old.waiting, old.action, old.decided, old.tags, old.department, -1)
        ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
