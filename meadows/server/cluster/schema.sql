CREATE SCHEMA meadows;

CREATE TABLE meadows.cluster (
    id text NOT NULL,
    schema_version int NOT NULL,
    log_format int NOT NULL,
    key_fingerprint text NOT NULL
);

CREATE TABLE meadows.commits (
    number bigint PRIMARY KEY,
    mark bigint NOT NULL,
    hub text NOT NULL,
    clock bigint NOT NULL,
    size int NOT NULL,
    is_erasure boolean NOT NULL DEFAULT false,
    items bytea NOT NULL
);
-- Compressing each commit would take longer than the rest of its turn.
ALTER TABLE meadows.commits ALTER items SET STORAGE EXTERNAL;
CREATE INDEX ON meadows.commits (number) WHERE is_erasure;

-- The notices that stand, for a hub that starts later.
CREATE TABLE meadows.facts (
    connection text,
    topic text,
    hub text NOT NULL,
    place bigserial,
    notice bytea NOT NULL,
    PRIMARY KEY (connection, topic)
);

CREATE TABLE meadows.hubs (id text PRIMARY KEY, seen_at timestamptz NOT NULL, applied bigint NOT NULL);

-- The commit that a hub has last seen, so that it can check that, and some of those after it.
CREATE FUNCTION meadows.commits_from(known bigint) RETURNS SETOF meadows.commits LANGUAGE plpgsql AS $$
DECLARE
    found meadows.commits;
    room bigint := 2000000;
BEGIN
    RETURN QUERY SELECT number, mark, hub, clock, 0, false, ''::bytea FROM meadows.commits WHERE number = known;
    FOR found IN SELECT * FROM meadows.commits WHERE number > known ORDER BY number LIMIT 1000 LOOP
        EXIT WHEN room < 0;
        RETURN NEXT found;
        room := room - found.size - 2000;
    END LOOP;
END $$;

-- The lock is the session's, so that a turn takes two round trips. It ends with the session, which the server ends if
-- the hub falls silent. The wait is short, since a hub that waits must still say that it is alive.
CREATE FUNCTION meadows.take_turn(known bigint) RETURNS SETOF meadows.commits
LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$
BEGIN
    PERFORM pg_advisory_lock(7881362518041063424);
    RETURN QUERY SELECT * FROM meadows.commits_from(known);
END $$;

-- The server's own time-outs miss a hub that froze in the middle of a statement, or of reading its result.
CREATE FUNCTION meadows.unseat_silent(seconds float) RETURNS void LANGUAGE sql AS $$
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = 7881362518041063424
        AND datname = current_database() AND application_name = 'meadows' AND pid != pg_backend_pid()
        AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => seconds)
$$;

-- A fact with no notice is withdrawn, with no topic all of its connection's, and with no connection all of a hub's.
CREATE FUNCTION meadows.end_turn(
    new_number bigint, new_mark bigint, own_hub text, new_clock bigint, erases boolean, new_items bytea,
    connections text[], topics text[], notices bytea[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO meadows.commits VALUES (new_number, new_mark, own_hub, new_clock, length(new_items), erases, new_items);
    IF cardinality(topics) > 0 THEN  -- Only a hub that is listed can be found silent, and have its facts withdrawn.
        INSERT INTO meadows.hubs VALUES (own_hub, now(), new_number - 1) ON CONFLICT DO NOTHING;
    END IF;
    FOR i IN 1 .. cardinality(topics) LOOP
        IF connections[i] IS NULL THEN
            DELETE FROM meadows.facts WHERE hub = topics[i];
            DELETE FROM meadows.hubs WHERE id = topics[i];
        ELSIF notices[i] IS NULL THEN
            DELETE FROM meadows.facts WHERE connection = connections[i] AND topic = coalesce(topics[i], topic);
        ELSE
            INSERT INTO meadows.facts (connection, topic, hub, notice)
            VALUES (connections[i], topics[i], own_hub, notices[i])
            ON CONFLICT (connection, topic) DO UPDATE SET notice = excluded.notice;
        END IF;
    END LOOP;
    PERFORM pg_notify('meadows', new_number::text);
    -- The transaction takes the lock over, so that the next hub gets it only once this commit can be seen.
    PERFORM pg_advisory_xact_lock(7881362518041063424);
    PERFORM pg_advisory_unlock_all();
END $$;
