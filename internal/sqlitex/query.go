package sqlitex

import (
	"context"
	"database/sql"
)

// Collect runs a query, and scans each row into the places that columns names.
func Collect[T any](ctx context.Context, db *sql.DB, columns func(*T) []any, query string, args ...any) ([]T, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A reader never waits for a writer, and to watch ctx would cost two goroutines for each query.
	run := db.Query
	if tx, shared := ctx.Value(sharedTx{db}).(*sql.Tx); shared {
		run = tx.Query
	}
	rows, err := run(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Tx is a transaction that holds the file's write lock. Its statements have nothing to wait for, and take no context.
type Tx struct{ tx *sql.Tx }

// Exec runs a statement.
func (t Tx) Exec(statement string, args ...any) error {
	_, err := t.tx.Exec(statement, args...)
	return err
}

// Insert runs a statement, and returns the number of the row that it added. That is 0 if it added none.
func (t Tx) Insert(statement string, args ...any) (row int64, err error) {
	result, err := t.tx.Exec(statement, args...)
	if err != nil {
		return 0, err
	}
	added, err := result.RowsAffected()
	if err != nil || added == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

// Row runs a statement that gives at most one row.
func (t Tx) Row(statement string, args ...any) *sql.Row { return t.tx.QueryRow(statement, args...) }

// Write commits what work did, unless it fails or ctx ends first.
func Write(ctx context.Context, db *sql.DB, work func(Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	err = work(Tx{tx})
	if err == nil {
		err = tx.Commit()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// sharedTx is the key under which a context carries a transaction on a file.
type sharedTx struct{ db *sql.DB }

// Together is Write for work that calls Exec and Collect: with the context that it is given, they join the transaction.
func Together(ctx context.Context, db *sql.DB, work func(context.Context)) error {
	return Write(ctx, db, func(t Tx) error {
		work(context.WithValue(ctx, sharedTx{db}, t.tx))
		return nil
	})
}

// Exec runs one statement, and counts the rows that it changed.
func Exec(ctx context.Context, db *sql.DB, statement string, args ...any) (changed int64, err error) {
	var result sql.Result
	if tx, shared := ctx.Value(sharedTx{db}).(*sql.Tx); shared {
		result, err = tx.Exec(statement, args...)
	} else {
		result, err = db.ExecContext(ctx, statement, args...)
	}
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
