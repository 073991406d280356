-- Recipes that the user has imported or saved. Each is a copy: its file may change or go.
CREATE TABLE library (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    -- A plain Olive recipe in JSON, with no token in it.
    text TEXT NOT NULL,
    -- Where the search for its working folder starts.
    folder TEXT NOT NULL,
    -- The file that it came from.
    source TEXT,
    -- An entry that was never edited is replaced when its file is imported again.
    edited INTEGER NOT NULL,
    model TEXT NOT NULL,
    provider TEXT NOT NULL,
    -- A JSON array of pass types.
    passes TEXT NOT NULL,
    -- What a search looks in, in lower case, since SQLite folds only ASCII.
    words TEXT NOT NULL,
    saved_at INTEGER NOT NULL
) STRICT;

CREATE INDEX library_by_source ON library (source);
