"""An adapter for SQLite's transactions. SQLite is not Python, so its faults are in the SQL sent."""

import sqlite3

SQL = {
    "begin": "BEGIN",
    "commit": "COMMIT",
    "rollback": "ROLLBACK",
    "savepoint": "SAVEPOINT s",
    "release": "RELEASE s",
    "rollback_to": "ROLLBACK TO s",
}
FAULTS = {
    "commit rolls back": {"commit": "ROLLBACK"},
    "rollback commits": {"rollback": "COMMIT"},
    "release discards": {"release": "ROLLBACK TO s; RELEASE s"},
    "release commits": {"release": "COMMIT; BEGIN"},
    "savepoint commits first": {"savepoint": "COMMIT; BEGIN; SAVEPOINT s"},
    "rollback-to does nothing": {"rollback_to": "SELECT 1"},
    "rollback-to undoes all": {"rollback_to": "ROLLBACK; BEGIN; SAVEPOINT s"},
    "rollback-to also releases": {"rollback_to": "ROLLBACK TO s; RELEASE s"},
}


class Savepoints:
    def __init__(self, fault):
        self.sql = SQL | fault
        self.database = sqlite3.connect(":memory:", isolation_level=None)
        self.database.execute("CREATE TABLE counter AS SELECT 0 AS n")

    def __del__(self):
        self.database.close()

    def send(self, name):
        for statement in self.sql[name].split(";"):
            self.database.execute(statement)

    def add(self, n):
        self.database.execute("UPDATE counter SET n = n + ?", [n])

    def read(self):
        return "Value", *self.database.execute("SELECT n FROM counter").fetchone()

    def begin(self):
        self.send("begin")

    def commit(self):
        self.send("commit")

    def rollback(self):
        self.send("rollback")

    def savepoint(self):
        self.send("savepoint")

    def release(self):
        self.send("release")

    def rollback_to(self):
        self.send("rollback_to")
