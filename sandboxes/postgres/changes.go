package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
)

// maxChanged is the most changed rows of one table that a read-back looks through.
const maxChanged = 100_000

// listed is a table as the role sees it.
type listed struct {
	table
	primaryKey                              []string
	partitioned, readable, hidden, writable bool
}

// tables lists the database's own tables. Partitions are read through their parent.
func (s *sandbox) tables(ctx context.Context, conn *pgx.Conn) ([]listed, error) {
	rows, _ := conn.Query(ctx, `
		SELECT n.nspname, c.relname,
			array(SELECT a.attname::text FROM pg_index i
				JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (i.indkey)
				WHERE i.indrelid = c.oid AND i.indisprimary ORDER BY a.attnum),
			c.relkind = 'p', has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
			row_security_active(c.oid),
			has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'DELETE')
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition
			AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
		ORDER BY 1, 2`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (t listed, err error) {
		err = row.Scan(&t.schema, &t.name, &t.primaryKey, &t.partitioned, &t.readable, &t.hidden, &t.writable)
		return t, err
	})
}

// whyUnwatchable says why a table in the plant's schema cannot be watched.
// Other schemas are watched as far as the role can read them.
func (s *sandbox) whyUnwatchable(t listed) string {
	switch {
	case t.schema != s.table.schema:
		return ""
	case !t.readable:
		return fmt.Sprintf("the role cannot read %s, so the agent's writes there would go unseen; grant it SELECT",
			t.table)
	case t.hidden:
		return fmt.Sprintf("row-level security hides rows of %s from the role; use the table's owner, "+
			"or a role with BYPASSRLS", t.table)
	}
	return ""
}

// identifier is the SQL for the id of the row r.
func (s *sandbox) identifier(t listed) string {
	switch {
	case len(t.primaryKey) == 1:
		return "r." + quoted(t.primaryKey[0])
	case t.table == s.table:
		return "r." + quoted(s.settings["key_column"])
	case len(t.primaryKey) == 0:
		return "r.ctid"
	}
	list := "','"
	for _, column := range t.primaryKey {
		list += ", r." + quoted(column)
	}
	return "concat_ws(" + list + ")"
}

// Bookmark is the set of transactions that have finished.
// Each row carries the transaction that last wrote it, so no table needs a date column.
func (s *sandbox) Bookmark(ctx context.Context) (snapshot string, err error) {
	err = s.connected(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		tables, err := s.tables(ctx, conn)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if why := s.whyUnwatchable(t); why != "" {
				return errors.New(why)
			}
		}
		return conn.QueryRow(ctx, `SELECT pg_current_snapshot()::text`).Scan(&snapshot)
	})
	return snapshot, err
}

func (s *sandbox) ChangedAfter(ctx context.Context, bookmark string) (changed []plant.Snapshot, err error) {
	err = s.connected(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		tables, failure := s.tables(ctx, conn)
		for _, t := range tables {
			if why := s.whyUnwatchable(t); why != "" {
				failure = cmp.Or(failure, errors.New(why))
			}
			if t.readable {
				rows, err := s.changedRows(ctx, conn, t, bookmark)
				changed, failure = append(changed, rows...), cmp.Or(failure, err)
			}
		}
		return failure
	})
	return changed, err
}

// changedRows finds the rows whose transaction began after the bookmark, or was under way then.
func (s *sandbox) changedRows(
	ctx context.Context, conn *pgx.Conn, t listed, bookmark string,
) ([]plant.Snapshot, error) {
	from := "ONLY " + t.quoted()
	if t.partitioned {
		from = t.quoted()
	}
	rows, _ := conn.Query(ctx, fmt.Sprintf(`
		SELECT coalesce(%s::text, ''), to_jsonb(r.*)::text FROM %s r
		WHERE age(r.xmin) BETWEEN 0 AND (SELECT age(pg_snapshot_xmax($1::pg_snapshot)::xid))
			OR r.xmin = ANY (array(SELECT pg_snapshot_xip($1::pg_snapshot)::xid))
		LIMIT %d`, s.identifier(t), from, maxChanged+1), bookmark)
	changed, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (now plant.Snapshot, err error) {
		var object string
		if err := row.Scan(&now.ID, &object); err != nil {
			return now, err
		}
		now.Kind = t.String()
		now.Fields, err = option.TextsOf([]byte(object))
		return now, err
	})
	if len(changed) > maxChanged {
		err = fmt.Errorf("more than the limit of %d rows changed in %s; stop whatever else writes to the database",
			maxChanged, t.table)
	}
	return changed, err
}
