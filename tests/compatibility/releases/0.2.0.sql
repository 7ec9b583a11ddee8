BEGIN TRANSACTION;
CREATE TABLE "django_chronis_attempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "number" integer NOT NULL, "status" varchar(16) NOT NULL, "worker" varchar(190) NULL, "started_at" datetime NULL, "finished_at" datetime NOT NULL, "error" text NULL, "traceback" text NULL, "log" text NULL, "run_id" varchar(64) NOT NULL REFERENCES "django_chronis_run" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "django_chronis_attempt" VALUES(1,1,'failed','host:13912:13394c','2027-03-27 08:00:00','2027-03-27 08:00:00','ConnectionError: The vendor is down.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 49, in bounce
    raise ConnectionError("The vendor is down.")
ConnectionError: The vendor is down.
',NULL,'run_01a2c4ad66cabc9171c61f0000');
INSERT INTO "django_chronis_attempt" VALUES(2,1,'failed','host:13912:13394c','2027-03-27 08:00:00','2027-03-27 08:00:00','ConnectionError: The vendor is down.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 49, in bounce
    raise ConnectionError("The vendor is down.")
ConnectionError: The vendor is down.
',NULL,'run_01a2c4ad66e40cc2f140df0000');
INSERT INTO "django_chronis_attempt" VALUES(3,1,'failed','host:13912:13394c','2027-03-27 08:00:15','2027-03-27 08:00:15','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(4,2,'failed','host:13912:13394c','2027-03-27 08:00:16','2027-03-27 08:00:16','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(5,3,'failed','host:13912:13394c','2027-03-27 08:00:18','2027-03-27 08:00:18','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(6,4,'failed','host:13912:13394c','2027-03-27 08:00:22','2027-03-27 08:00:22','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(7,5,'failed','host:13912:13394c','2027-03-27 08:00:30','2027-03-27 08:00:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(8,6,'failed','host:13912:13394c','2027-03-27 08:00:46','2027-03-27 08:00:46','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(9,7,'failed','host:13912:13394c','2027-03-27 08:01:18','2027-03-27 08:01:18','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(10,8,'failed','host:13912:13394c','2027-03-27 08:02:22','2027-03-27 08:02:22','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(11,9,'failed','host:13912:13394c','2027-03-27 08:04:30','2027-03-27 08:04:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(12,10,'failed','host:13912:13394c','2027-03-27 08:08:46','2027-03-27 08:08:46','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(13,11,'failed','host:13912:13394c','2027-03-27 08:17:18','2027-03-27 08:17:18','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(14,12,'failed','host:13912:13394c','2027-03-27 08:34:22','2027-03-27 08:34:22','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(15,13,'failed','host:13912:13394c','2027-03-27 09:08:30','2027-03-27 09:08:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(16,1,'failed','host:13912:13394c','2027-03-27 10:00:10','2027-03-27 10:00:10','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(17,2,'failed','host:13912:13394c','2027-03-27 10:00:11','2027-03-27 10:00:11','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(18,3,'failed','host:13912:13394c','2027-03-27 10:00:13','2027-03-27 10:00:13','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(19,4,'failed','host:13912:13394c','2027-03-27 10:00:17','2027-03-27 10:00:17','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(20,5,'failed','host:13912:13394c','2027-03-27 10:00:25','2027-03-27 10:00:25','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(21,6,'failed','host:13912:13394c','2027-03-27 10:00:41','2027-03-27 10:00:41','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(22,7,'failed','host:13912:13394c','2027-03-27 10:01:13','2027-03-27 10:01:13','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(23,8,'failed','host:13912:13394c','2027-03-27 10:02:17','2027-03-27 10:02:17','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(24,9,'failed','host:13912:13394c','2027-03-27 10:04:25','2027-03-27 10:04:25','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(25,14,'failed','host:13912:13394c','2027-03-27 10:08:30','2027-03-27 10:08:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(26,10,'failed','host:13912:13394c','2027-03-27 10:08:41','2027-03-27 10:08:41','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(27,11,'failed','host:13912:13394c','2027-03-27 10:17:13','2027-03-27 10:17:13','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(28,12,'failed','host:13912:13394c','2027-03-27 10:34:17','2027-03-27 10:34:17','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(29,13,'failed','host:13912:13394c','2027-03-27 11:08:25','2027-03-27 11:08:25','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(30,15,'failed','host:13912:13394c','2027-03-27 11:08:30','2027-03-27 11:08:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(31,14,'failed','host:13912:13394c','2027-03-27 12:08:25','2027-03-27 12:08:25','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad68df20789de2ce0000');
INSERT INTO "django_chronis_attempt" VALUES(32,16,'failed','host:13912:13394c','2027-03-27 12:08:30','2027-03-27 12:08:30','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6714cd4bf2f2510000');
INSERT INTO "django_chronis_attempt" VALUES(33,1,'failed','host:13912:13394c','2027-03-27 12:30:00','2027-03-27 12:30:00','ConnectionError: The vendor is down.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 49, in bounce
    raise ConnectionError("The vendor is down.")
ConnectionError: The vendor is down.
',NULL,'run_01a2c4ad6b42c92bca1dd30000');
INSERT INTO "django_chronis_attempt" VALUES(34,1,'failed','host:13912:13394c','2027-03-27 12:30:00','2027-03-27 12:30:00','RuntimeError: It broke.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 28, in fail
    raise RuntimeError("It broke.")
RuntimeError: It broke.
',NULL,'run_01a2c4ad6b4ff9043395290000');
INSERT INTO "django_chronis_attempt" VALUES(35,1,'failed','host:13912:13394c','2027-03-27 12:35:11.000001','2027-03-27 12:35:11.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(36,2,'failed','host:13912:13394c','2027-03-27 12:35:12.000001','2027-03-27 12:35:12.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(37,3,'failed','host:13912:13394c','2027-03-27 12:35:14.000001','2027-03-27 12:35:14.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(38,4,'failed','host:13912:13394c','2027-03-27 12:35:18.000001','2027-03-27 12:35:18.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(39,5,'failed','host:13912:13394c','2027-03-27 12:35:26.000001','2027-03-27 12:35:26.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(40,6,'failed','host:13912:13394c','2027-03-27 12:35:42.000001','2027-03-27 12:35:42.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(41,7,'failed','host:13912:13394c','2027-03-27 12:36:14.000001','2027-03-27 12:36:14.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(42,8,'failed','host:13912:13394c','2027-03-27 12:37:18.000001','2027-03-27 12:37:18.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(43,9,'failed','host:13912:13394c','2027-03-27 12:39:26.000001','2027-03-27 12:39:26.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(44,10,'failed','host:13912:13394c','2027-03-27 12:43:42.000001','2027-03-27 12:43:42.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
INSERT INTO "django_chronis_attempt" VALUES(45,11,'failed','host:13912:13394c','2027-03-27 12:52:14.000001','2027-03-27 12:52:14.000001','ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,'run_01a2c4ad6c28f3a010a0450000');
CREATE TABLE "django_chronis_blockedrun" ("id" varchar(64) NOT NULL PRIMARY KEY, "key" varchar(390) NOT NULL, "rank" smallint NOT NULL, "since" datetime NOT NULL, "unblocked_at" datetime NULL);
INSERT INTO "django_chronis_blockedrun" VALUES('run_01a2c4ad6f96289346bd060000','lock:account:7',-5,'2027-03-27 13:00:00',NULL);
INSERT INTO "django_chronis_blockedrun" VALUES('run_01a2c4ad6fa055b6538b170000','lock:account:7',-5,'2027-03-27 13:00:00',NULL);
CREATE TABLE "django_chronis_change" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL, "action" varchar(32) NOT NULL, "door" varchar(32) NOT NULL, "actor" varchar(190) NULL, "detail_json" text NOT NULL, "schedule_id" bigint NOT NULL REFERENCES "django_chronis_schedule" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "django_chronis_change" VALUES(1,'2027-03-27 08:00:00','create','code',NULL,'{}',1);
INSERT INTO "django_chronis_change" VALUES(2,'2027-03-27 08:00:00','create','python',NULL,'{}',2);
INSERT INTO "django_chronis_change" VALUES(3,'2027-03-27 08:00:00','create','python',NULL,'{}',3);
INSERT INTO "django_chronis_change" VALUES(4,'2027-03-27 08:00:00','create','python',NULL,'{}',4);
INSERT INTO "django_chronis_change" VALUES(5,'2027-03-27 08:00:00','create','python',NULL,'{}',5);
INSERT INTO "django_chronis_change" VALUES(6,'2027-03-27 08:00:00','create','python',NULL,'{}',6);
INSERT INTO "django_chronis_change" VALUES(7,'2027-03-27 08:00:00','create','python',NULL,'{}',7);
INSERT INTO "django_chronis_change" VALUES(8,'2027-03-27 08:00:00','create','python',NULL,'{}',8);
INSERT INTO "django_chronis_change" VALUES(9,'2027-03-27 08:00:00','create','python',NULL,'{}',9);
INSERT INTO "django_chronis_change" VALUES(10,'2027-03-27 08:00:00','create','python',NULL,'{}',10);
INSERT INTO "django_chronis_change" VALUES(11,'2027-03-27 08:00:00','create','python',NULL,'{}',11);
INSERT INTO "django_chronis_change" VALUES(12,'2027-03-27 08:00:00','create','python',NULL,'{}',12);
INSERT INTO "django_chronis_change" VALUES(13,'2027-03-27 08:00:00','create','python',NULL,'{}',13);
INSERT INTO "django_chronis_change" VALUES(14,'2027-03-27 08:00:00','create','python',NULL,'{}',14);
INSERT INTO "django_chronis_change" VALUES(15,'2027-03-27 08:00:00','create','python',NULL,'{}',15);
INSERT INTO "django_chronis_change" VALUES(16,'2027-03-27 08:00:00','create','python',NULL,'{}',16);
INSERT INTO "django_chronis_change" VALUES(17,'2027-03-27 08:00:00','create','python',NULL,'{}',17);
INSERT INTO "django_chronis_change" VALUES(18,'2027-03-27 08:00:00','skip','python',NULL,'{"at": "2027-03-28T00:00:00+00:00", "until": "2027-03-28T23:59:59.999999+00:00"}',16);
INSERT INTO "django_chronis_change" VALUES(19,'2027-03-27 08:00:00','snooze','python',NULL,'{"until": "2027-03-28T01:00:00+00:00", "was": "2027-03-27T12:00:00+00:00"}',17);
INSERT INTO "django_chronis_change" VALUES(20,'2027-03-27 08:00:00','create','python',NULL,'{}',18);
INSERT INTO "django_chronis_change" VALUES(21,'2027-03-27 08:00:00','create','python',NULL,'{}',19);
INSERT INTO "django_chronis_change" VALUES(22,'2027-03-27 08:00:00','create','python',NULL,'{}',20);
INSERT INTO "django_chronis_change" VALUES(23,'2027-03-27 08:00:00','create','python',NULL,'{}',21);
INSERT INTO "django_chronis_change" VALUES(24,'2027-03-27 08:00:00','create','python',NULL,'{}',22);
INSERT INTO "django_chronis_change" VALUES(25,'2027-03-27 08:00:00','cancel','python',NULL,'{}',22);
INSERT INTO "django_chronis_change" VALUES(26,'2027-03-27 08:00:15','create','engine',NULL,'{}',23);
INSERT INTO "django_chronis_change" VALUES(27,'2027-03-27 10:00:10','create','engine',NULL,'{}',24);
INSERT INTO "django_chronis_change" VALUES(28,'2027-03-27 12:30:00','create','python',NULL,'{}',25);
INSERT INTO "django_chronis_change" VALUES(29,'2027-03-27 12:30:00','create','python',NULL,'{}',26);
INSERT INTO "django_chronis_change" VALUES(30,'2027-03-27 12:30:00','create','python',NULL,'{}',27);
INSERT INTO "django_chronis_change" VALUES(31,'2027-03-27 12:30:00','create','python',NULL,'{}',28);
INSERT INTO "django_chronis_change" VALUES(32,'2027-03-27 12:30:00','create','python',NULL,'{}',29);
INSERT INTO "django_chronis_change" VALUES(33,'2027-03-27 12:30:01','create','python',NULL,'{}',30);
INSERT INTO "django_chronis_change" VALUES(34,'2027-03-27 12:30:02','create','python',NULL,'{}',31);
INSERT INTO "django_chronis_change" VALUES(35,'2027-03-27 12:30:02','pause_queue','python',NULL,'{}',12);
INSERT INTO "django_chronis_change" VALUES(36,'2027-03-27 12:30:02','pause_queue','python',NULL,'{}',13);
INSERT INTO "django_chronis_change" VALUES(37,'2027-03-27 12:30:02','create','python',NULL,'{}',32);
INSERT INTO "django_chronis_change" VALUES(38,'2027-03-27 12:30:02','create','python',NULL,'{}',33);
INSERT INTO "django_chronis_change" VALUES(39,'2027-03-27 12:30:02','pause','python',NULL,'{"until": "2027-03-27T15:00:00+00:00"}',11);
INSERT INTO "django_chronis_change" VALUES(40,'2027-03-27 12:30:02','backfill','python',NULL,'{"runs": 5, "first": "2027-03-20T09:00:00+00:00", "last": "2027-03-24T09:00:00+00:00"}',11);
INSERT INTO "django_chronis_change" VALUES(41,'2027-03-27 12:35:11.000001','create','engine',NULL,'{}',34);
INSERT INTO "django_chronis_change" VALUES(42,'2027-03-27 12:59:55','create','python',NULL,'{}',35);
INSERT INTO "django_chronis_change" VALUES(43,'2027-03-27 13:00:00','create','python',NULL,'{}',36);
INSERT INTO "django_chronis_change" VALUES(44,'2027-03-27 13:00:00','create','python',NULL,'{}',37);
INSERT INTO "django_chronis_change" VALUES(45,'2027-03-27 13:00:00','create','python',NULL,'{}',38);
INSERT INTO "django_chronis_change" VALUES(46,'2027-03-27 13:00:00','create','python',NULL,'{}',39);
INSERT INTO "django_chronis_change" VALUES(47,'2027-03-27 13:00:00','create','python',NULL,'{}',40);
INSERT INTO "django_chronis_change" VALUES(48,'2027-03-27 13:00:00','run_now','python',NULL,'{"run": "run_01a2c4ad6fc2d2fb5ef8bd0000"}',3);
CREATE TABLE "django_chronis_environment" ("id" smallint NOT NULL PRIMARY KEY, "name" varchar(190) NOT NULL);
INSERT INTO "django_chronis_environment" VALUES(1,'production');
CREATE TABLE "django_chronis_incident" ("id" varchar(410) NOT NULL PRIMARY KEY, "problem" varchar(16) NULL, "schedule_id" bigint NULL, "count" bigint NOT NULL, "named_json" text NOT NULL, "seen_at" datetime NULL, "due_at" datetime NULL, "told_at" datetime NULL, "recovered_at" datetime NULL, "relapsed" bool NOT NULL);
INSERT INTO "django_chronis_incident" VALUES('lock',NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,0);
INSERT INTO "django_chronis_incident" VALUES('told:failed',NULL,NULL,0,'[]',NULL,NULL,'2027-03-27 10:00:10',NULL,0);
INSERT INTO "django_chronis_incident" VALUES('failed:schedule:14','failed',14,1,'[{"pk": 14, "job_id": "failing", "function": "fail", "run_id": "run_01a2c4ad68c57b203621f20000", "cause": "RuntimeError: It broke."}]','2027-03-27 10:00:00',NULL,'2027-03-27 10:00:10',NULL,0);
INSERT INTO "django_chronis_incident" VALUES('told:overdue',NULL,NULL,0,'[]',NULL,NULL,'2027-03-27 12:35:11.000001',NULL,0);
INSERT INTO "django_chronis_incident" VALUES('overdue:lane:vendor/tests.compatibility.shop.send','overdue',NULL,1,'[{"pk": 31, "job_id": "tsk_01a2c4ad6b9c63c1a940a228f44d8974920b", "function": "tests.compatibility.shop.send", "run_id": null, "cause": "tests.compatibility.shop.send has been due since 2027-03-27T12:30:02Z: no worker offers it on the queue ''vendor''."}]','2027-03-27 12:52:14.000001','2027-03-27 13:00:05','2027-03-27 12:35:11.000001','2027-03-27 12:59:55',0);
INSERT INTO "django_chronis_incident" VALUES('overdue:lane:vendor/work','overdue',NULL,1,'[{"pk": 30, "job_id": "rated-2", "function": "work", "run_id": null, "cause": "work has been due since 2027-03-27T12:30:01Z: no worker offers it on the queue ''vendor''."}]','2027-03-27 12:52:14.000001','2027-03-27 13:00:05','2027-03-27 12:35:11.000001','2027-03-27 12:59:55',0);
INSERT INTO "django_chronis_incident" VALUES('failed:function:fail','failed',NULL,1,'[{"pk": 35, "job_id": "untold", "function": "fail", "run_id": "run_01a2c4ad6f42307539b3dd0000", "cause": "RuntimeError: It broke."}]','2027-03-27 12:59:55','2027-03-27 13:00:05',NULL,NULL,0);
CREATE TABLE "django_chronis_notice" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "problem" varchar(16) NOT NULL, "subject" varchar(390) NOT NULL, "schedule_id" bigint NULL, "count" bigint NOT NULL, "named_json" text NOT NULL, "at" datetime NOT NULL);
CREATE TABLE "django_chronis_owner" ("name" varchar(190) NOT NULL PRIMARY KEY, "locked_at" datetime NOT NULL, "paused_at" datetime NULL, "max_active" integer NULL);
CREATE TABLE "django_chronis_queue" ("name" varchar(190) NOT NULL PRIMARY KEY, "paused_at" datetime NOT NULL, "paused_until" datetime NULL, "reason" text NOT NULL, "released_through" bigint NOT NULL);
INSERT INTO "django_chronis_queue" VALUES('closed','2027-03-27 12:30:02',NULL,'Paused through python.',0);
INSERT INTO "django_chronis_queue" VALUES('night','2027-03-27 12:30:02','2027-03-28 03:00:00','Paused through python.',0);
CREATE TABLE "django_chronis_run" ("id" varchar(64) NOT NULL PRIMARY KEY, "sequence" bigint NOT NULL, "status" varchar(16) NOT NULL, "reason" text NULL, "scheduled_for" datetime NOT NULL, "last_slot" datetime NULL, "slots" integer NOT NULL, "manual" bool NOT NULL, "catch_up" bool NOT NULL, "created_at" datetime NOT NULL, "lane" varchar(384) NULL, "due_at" datetime NULL, "ready_at" datetime NULL, "attempt" integer NOT NULL, "worker" varchar(190) NULL, "stoppable" bool NOT NULL, "stop_requested" bool NOT NULL, "started_at" datetime NULL, "finished_at" datetime NULL, "event_json" text NULL, "result_json" text NULL, "task_id" text NULL, "error" text NULL, "traceback" text NULL, "log" text NULL, "schedule_id" bigint NOT NULL REFERENCES "django_chronis_schedule" ("id") DEFERRABLE INITIALLY DEFERRED, "cause" varchar(16) NULL, "slow_since" datetime NULL, "lock" varchar(190) NULL, "owner" varchar(190) NULL, "ticket" bigint NULL, "waits_for" varchar(390) NULL, "checkpoint_json" text NULL, "progress_json" text NULL, "put_off" integer NULL, CONSTRAINT "chronis_run_once" UNIQUE ("schedule_id", "sequence"), CONSTRAINT "chronis_run_finished" CHECK ((("finished_at" IS NULL AND "status" IN ('pending', 'running')) OR (NOT ("status" IN ('pending', 'running')) AND NOT ("finished_at" IS NULL)))));
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad66cabc9171c61f0000',1,'failed',NULL,'2027-03-27 08:00:00',NULL,1,0,0,'2027-03-27 08:00:00','+5/default/tests.compatibility.shop.bounce','2027-03-27 08:00:05',NULL,2,'host:13912:13394c',0,0,'2027-03-27 08:00:05','2027-03-27 08:00:05',NULL,NULL,NULL,'ConnectionError: The vendor is down.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 49, in bounce
    raise ConnectionError("The vendor is down.")
ConnectionError: The vendor is down.
',NULL,19,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad66dc25716add860000',1,'succeeded',NULL,'2027-03-27 08:00:00',NULL,1,0,0,'2027-03-27 08:00:00','+5/default/tests.compatibility.shop.send','2027-03-27 08:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,'{"sent":"succeeded","args":[[2.5,null]],"kwargs":{"text":"é"}}',NULL,NULL,NULL,NULL,18,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad66e40cc2f140df0000',1,'succeeded',NULL,'2027-03-27 08:00:00',NULL,1,0,0,'2027-03-27 08:00:00','+5/default/tests.compatibility.shop.bounce','2027-03-27 08:00:05',NULL,2,'host:13912:13394c',0,0,'2027-03-27 08:00:05','2027-03-27 08:00:05',NULL,'"at last"',NULL,NULL,NULL,NULL,20,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6714cd4bf2f2510000',1,'pending',NULL,'2027-03-27 08:00:15',NULL,1,0,0,'2027-03-27 08:00:15','+5//alerts','2027-03-27 13:08:30','2027-03-27 13:08:30',16,'host:13912:13394c',0,0,'2027-03-27 12:08:30',NULL,'{"type": "scheduler.alert", "alert_id": "alert_01a968e5457bb6fd", "problem": "failed", "title": "tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c (tests.compatibility.shop.bounce) failed", "raised_at": "2027-03-27T08:00:15Z", "count": 1, "jobs": [{"job_id": "tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c", "function": "tests.compatibility.shop.bounce", "run_id": "run_01a2c4ad66cabc9171c61f0000", "cause": "ConnectionError: The vendor is down.", "url": null}]}',NULL,NULL,'ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,23,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6851de1874cfb00000',1,'succeeded',NULL,'2027-03-27 08:30:00',NULL,1,0,0,'2027-03-27 08:30:00','5/closed/work','2027-03-27 08:30:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 08:30:00','2027-03-27 08:30:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:28,500 WARNING shop: Working.',12,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6859fbf70a384d0000',1,'succeeded',NULL,'2027-03-27 08:30:00',NULL,1,0,0,'2027-03-27 08:30:00','5/night/work','2027-03-27 08:30:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 08:30:00','2027-03-27 08:30:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:28,508 WARNING shop: Working.',13,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad688ba625865c0e0000',1,'succeeded',NULL,'2027-03-27 09:00:00',NULL,1,0,0,'2027-03-27 09:00:00','5/default/work','2027-03-27 09:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 09:00:00','2027-03-27 09:00:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:28,559 WARNING shop: Working.',11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad68c57b203621f20000',1,'failed',NULL,'2027-03-27 10:00:00',NULL,1,0,0,'2027-03-27 10:00:00','5/default/fail','2027-03-27 10:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 10:00:00','2027-03-27 10:00:00',NULL,NULL,NULL,'RuntimeError: It broke.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 28, in fail
    raise RuntimeError("It broke.")
RuntimeError: It broke.
',NULL,14,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad68df20789de2ce0000',1,'pending',NULL,'2027-03-27 10:00:10',NULL,1,0,0,'2027-03-27 10:00:10','+5//alerts','2027-03-27 13:08:25','2027-03-27 13:08:25',14,'host:13912:13394c',0,0,'2027-03-27 12:08:25',NULL,'{"type": "scheduler.alert", "alert_id": "alert_a5b43e06731ad535", "problem": "failed", "title": "failing (fail) failed", "raised_at": "2027-03-27T10:00:10Z", "count": 1, "jobs": [{"job_id": "failing", "function": "fail", "run_id": "run_01a2c4ad68c57b203621f20000", "cause": "RuntimeError: It broke.", "url": null}]}',NULL,NULL,'ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,24,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6a84ce071bd0c70000',1,'succeeded',NULL,'2027-03-27 12:00:00',NULL,1,0,0,'2027-03-27 12:00:00','+5/default/work','2027-03-27 12:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 12:00:00','2027-03-27 12:00:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:29,069 WARNING shop: Working.',2,NULL,NULL,'ledger','user:7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6a92f4ccea3d300000',1,'succeeded',NULL,'2027-03-27 12:00:00',NULL,1,0,0,'2027-03-27 12:00:00','+5/default/work','2027-03-27 12:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 12:00:00','2027-03-27 12:00:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:29,079 WARNING shop: Working.',16,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6a9caec68d25880000',1,'succeeded',NULL,'2027-03-27 12:00:00',NULL,1,0,0,'2027-03-27 12:00:00','5/default/work','2027-03-27 12:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 12:00:00','2027-03-27 12:00:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:29,089 WARNING shop: Working.',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b2ac23e653f420000',1,'succeeded',NULL,'2027-03-27 12:30:00',NULL,1,0,0,'2027-03-27 12:30:00','5/vendor/work','2027-03-27 12:30:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,'2026-12-30 02:00:29,232 WARNING shop: Working.',29,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b34c3e0caa33e0000',1,'pending','The job put it off until 2027-03-27T18:30:00Z.','2027-03-27 12:30:00',NULL,1,0,0,'2027-03-27 12:30:00','+5/default/tests.compatibility.shop.crawl','2027-03-27 18:30:00','2027-03-27 18:30:00',0,'host:13912:13394c',0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,26,'put_off',NULL,NULL,NULL,NULL,NULL,'{"page":3}','[3, 10, "Exporting"]',1);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b3c19e9e5e0680000',1,'pending','The job put it off until 2027-03-27T18:30:00Z.','2027-03-27 12:30:00',NULL,1,0,0,'2027-03-27 12:30:00','5/default/resume','2027-03-27 18:30:00','2027-03-27 18:30:00',0,'host:13912:13394c',0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,27,'put_off',NULL,NULL,NULL,NULL,NULL,'{"page":3}','[3, 10, "Exporting"]',1);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b42c92bca1dd30000',1,'pending',NULL,'2027-03-27 12:30:00',NULL,1,0,0,'2027-03-27 12:30:00','+5/default/tests.compatibility.shop.bounce','2027-03-27 13:20:00','2027-03-27 13:20:00',1,'host:13912:13394c',0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'ConnectionError: The vendor is down.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 49, in bounce
    raise ConnectionError("The vendor is down.")
ConnectionError: The vendor is down.
',NULL,25,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b4ff9043395290000',1,'pending',NULL,'2027-03-27 12:30:00',NULL,1,0,0,'2027-03-27 12:30:00','5/default/fail','2027-03-27 13:20:00','2027-03-27 13:20:00',1,'host:13912:13394c',0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'RuntimeError: It broke.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 28, in fail
    raise RuntimeError("It broke.")
RuntimeError: It broke.
',NULL,28,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6b85170f6dc3fc0000',1,'pending',NULL,'2027-03-27 12:30:01',NULL,1,0,0,'2027-03-27 12:30:02','5/vendor/work','2027-03-27 12:30:01','2027-03-27 12:30:01',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,30,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bc5261ddfce7f0000',2,'pending','Backfilled through python.','2027-03-20 09:00:00',NULL,1,1,1,'2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bc5261ddfce7f0001',3,'pending','Backfilled through python.','2027-03-21 09:00:00',NULL,1,1,1,'2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bc5261ddfce7f0002',4,'pending','Backfilled through python.','2027-03-22 09:00:00',NULL,1,1,1,'2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bc5261ddfce7f0003',5,'pending','Backfilled through python.','2027-03-23 09:00:00',NULL,1,1,1,'2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bc5261ddfce7f0004',6,'pending','Backfilled through python.','2027-03-24 09:00:00',NULL,1,1,1,'2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,11,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6bde9ee1be7ade0000',1,'pending',NULL,'2027-03-27 12:30:02',NULL,1,0,0,'2027-03-27 12:30:03','+5/vendor/tests.compatibility.shop.send','2027-03-27 12:30:02','2027-03-27 12:30:02',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,31,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6c28f3a010a0450000',1,'pending',NULL,'2027-03-27 12:35:11.000001',NULL,1,0,0,'2027-03-27 12:35:11.000001','+5//alerts','2027-03-27 13:09:18.000001','2027-03-27 13:09:18.000001',11,'host:13912:13394c',0,0,'2027-03-27 12:52:14.000001',NULL,'{"type": "scheduler.alert", "alert_id": "alert_d9353d851ce18829", "problem": "overdue", "title": "2 jobs are overdue", "raised_at": "2027-03-27T12:35:11Z", "count": 2, "jobs": [{"job_id": "rated-2", "function": "work", "run_id": null, "cause": "work has been due since 2027-03-27T12:30:01Z: no worker offers it on the queue ''vendor''.", "url": null}, {"job_id": "tsk_01a2c4ad6b9c63c1a940a228f44d8974920b", "function": "tests.compatibility.shop.send", "run_id": null, "cause": "tests.compatibility.shop.send has been due since 2027-03-27T12:30:02Z: no worker offers it on the queue ''vendor''.", "url": null}]}',NULL,NULL,'ConnectionError: The pager is down.','Traceback (most recent call last):
  File "django_chronis/runners/executor.py", line 87, in isolated
    return under_savepoints(work, *args)
  File "django_chronis/executors/savepoints.py", line 34, in under_savepoints
    return _undo(Context().run(ending_forks, work, *args), marks)
                 ~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "django_chronis/executors/forks.py", line 28, in ending_forks
    return end_if_fork(pid, work(*args))
                            ~~~~^^^^^^^
  File "django_chronis/runners/adapter.py", line 90, in _deliver
    resolved(adapter.deliver(json.loads(event)))
             ~~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^^^^
  File "tests/compatibility/shop.py", line 59, in page
    hooks.get("pager", lambda: None)()
    ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~^^
  File "tests/compatibility/sites.py", line 120, in be_down
    raise ConnectionError("The pager is down.")
ConnectionError: The pager is down.
',NULL,34,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6f42307539b3dd0000',1,'failed',NULL,'2027-03-27 12:59:55',NULL,1,0,0,'2027-03-27 12:59:55','5/default/fail','2027-03-27 12:59:55',NULL,1,'host:13912:13394c',0,0,'2027-03-27 12:59:55','2027-03-27 12:59:55',NULL,NULL,NULL,'RuntimeError: It broke.','Traceback (most recent call last):
  File "tests/compatibility/shop.py", line 28, in fail
    raise RuntimeError("It broke.")
RuntimeError: It broke.
',NULL,35,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6f6e6029919ae80000',1,'running',NULL,'2027-03-27 13:00:00',NULL,1,0,0,'2027-03-27 13:00:00','+5/default/tests.compatibility.shop.send','2027-03-27 13:00:00',NULL,1,'host:13912:13394c',0,0,'2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,36,NULL,NULL,'account:7',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6f8061e55bf7a70000',1,'running',NULL,'2027-03-27 13:00:00',NULL,1,0,0,'2027-03-27 13:00:00','+5/default/tests.compatibility.shop.send','2027-03-27 13:00:00',NULL,1,'host:13912:6fc882',0,0,'2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,37,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6f96289346bd060000',1,'pending',NULL,'2027-03-27 13:00:00',NULL,1,0,0,'2027-03-27 13:00:00','+5/default/tests.compatibility.shop.send','2027-03-27 13:00:00',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,38,'limit',NULL,'account:7',NULL,NULL,'lock:account:7',NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6fa055b6538b170000',1,'pending',NULL,'2027-03-27 13:00:00',NULL,1,0,0,'2027-03-27 13:00:00','+5/default/work','2027-03-27 13:00:00',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,39,'limit',NULL,'account:7',NULL,NULL,'lock:account:7',NULL,NULL,NULL);
INSERT INTO "django_chronis_run" VALUES('run_01a2c4ad6fc2d2fb5ef8bd0000',1,'pending','Run now through python.','2027-03-27 13:00:00',NULL,1,1,0,'2027-03-27 13:00:00','+5/default/work','2027-03-27 13:00:00','2027-03-27 13:00:00',0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE "django_chronis_schedule" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "job_id" varchar(190) NOT NULL, "kind" varchar(16) NOT NULL, "name" varchar(500) NOT NULL, "owner" varchar(190) NULL, "key" varchar(190) NULL, "namespace" varchar(190) NULL, "target" varchar(190) NULL, "function" varchar(190) NULL, "args_json" text NOT NULL, "kwargs_json" text NOT NULL, "payload_json" text NULL, "metadata_json" text NOT NULL, "trigger_type" varchar(32) NOT NULL, "trigger_args_json" text NOT NULL, "trigger_spec" text NOT NULL, "timezone" varchar(64) NOT NULL, "start_at" datetime NULL, "end_at" datetime NULL, "max_runs" integer NULL, "jitter" real NOT NULL, "queue" varchar(190) NOT NULL, "priority" smallint NOT NULL, "max_retries" integer NOT NULL, "retry_delay_seconds" real NOT NULL, "timeout_seconds" real NULL, "isolate" bool NOT NULL, "if_missed" varchar(16) NOT NULL, "misfire_threshold_seconds" real NOT NULL, "overlap" varchar(16) NOT NULL, "pause_after_failures" integer NULL, "on_success" varchar(190) NULL, "on_failure" varchar(190) NULL, "status" varchar(16) NOT NULL, "reason" text NULL, "lane" varchar(384) NOT NULL, "next_slot" datetime NULL, "due_at" datetime NULL, "armed_at" datetime NOT NULL, "ended_at" datetime NULL, "paused_at" datetime NULL, "paused_until" datetime NULL, "paused_by_owner" bool NOT NULL, "held" bool NOT NULL, "stamp" bigint NOT NULL, "last_sequence" bigint NOT NULL, "open_from" bigint NOT NULL, "open_runs" integer NOT NULL, "active_runs" integer NOT NULL, "slots_run" bigint NOT NULL, "failures" integer NOT NULL, "retry_count" integer NOT NULL, "last_run_at" datetime NULL, "last_run_status" varchar(16) NULL, "declaration" varchar(64) NULL, "declared_in" text NULL, "undeclared_since" datetime NULL, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "backlog_from" bigint NULL, "backlog_to" bigint NULL, "cause" varchar(16) NULL, "local_slot" varchar(48) NULL, "snoozed_slot" datetime NULL, "windows_json" text NULL, "lock" varchar(190) NULL, "queue_paused_at" datetime NULL, "task_backend" varchar(190) NULL, "last_success_at" datetime NULL, "last_success_slot" datetime NULL, "slow_after" real NULL, "argument_types_json" text NULL, CONSTRAINT "chronis_job_id" UNIQUE ("job_id"), CONSTRAINT "chronis_readable_times" CHECK (("next_slot" BETWEEN '1900-01-01 00:00:00' AND '9900-01-01 00:00:00' AND "due_at" BETWEEN '1900-01-01 00:00:00' AND '9900-01-01 00:00:00' AND "start_at" BETWEEN '1900-01-01 00:00:00' AND '9900-01-01 00:00:00' AND "end_at" BETWEEN '1900-01-01 00:00:00' AND '9900-01-01 00:00:00' AND "paused_until" BETWEEN '1900-01-01 00:00:00' AND '9900-01-01 00:00:00')));
INSERT INTO "django_chronis_schedule" VALUES(1,'declared','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"hour": 12}','{"cron": "0 12 * * *"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/work','2027-03-28 12:00:00','2027-03-28 12:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,799691484726977747,1,1,0,0,1,0,0,'2027-03-27 12:00:00','succeeded','site:29c0528fb2ea0d955b4193b0b5ed053b','tests.compatibility.shop, line 63',NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:00:00','2027-03-27 12:00:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(2,'typed','job','work','user:7',NULL,NULL,NULL,'work','["00000000-0000-0000-0000-000000000007","1.10",["2027-03-01"],"09:30:00","P0DT01H00M00S"]','{"at":"2027-03-01T09:00:00+00:00"}',NULL,'{"7":"seven"}','interval','{"hours": 4}','{"seconds": 14400}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-27 16:00:00','2027-03-27 16:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,907433988716877417,1,1,0,0,1,0,0,'2027-03-27 12:00:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,'ledger',NULL,NULL,'2027-03-27 12:00:00','2027-03-27 12:00:00',2700.0,'{"args": {"types": {"0": "uuid", "1": "decimal", "2": {"0": "date"}, "3": "time", "4": "timedelta"}, "of": 3788046720}, "kwargs": {"types": {"at": "datetime"}, "of": 996277177}}');
INSERT INTO "django_chronis_schedule" VALUES(3,'calendar','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','calendar','{"days": 1, "at": "02:30"}','{"days": 1, "at": ["02:30"], "anchor": "2027-03-27"}','Europe/Berlin',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-28 01:00:00','2027-03-28 01:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,4456757629245864223,1,1,1,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,'2027-03-28T02:00:00+01:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(4,'fortnightly','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','calendar','{"weeks": 2, "on": "sun", "at": "09:00"}','{"weeks": 2, "on": [6], "at": ["09:00"], "anchor": "2027-03-28"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-28 09:00:00','2027-03-28 09:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,744190096038547386,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(5,'business-day','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','calendar+exclude','{"months": 1, "at": "09:00", "business_day": -3, "exclude": ["fri", "sat"]}','{"months": 1, "business_day": [-3], "at": ["09:00"], "anchor": "2027-03-29", "exclude": ["fri", "sat"], "if_excluded": "skip"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-29 09:00:00','2027-03-29 09:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,4592022243515058762,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(6,'rrule','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','rrule','{"rrule": "FREQ=HOURLY;INTERVAL=9;COUNT=4"}','{"start": "2027-03-27T00:00:00", "rules": [{"FREQ": "HOURLY", "INTERVAL": 9, "COUNT": 4}], "ends": ["2027-03-28T01:00:00+00:00"]}','Europe/Berlin',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-27 17:00:00','2027-03-27 17:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,126729269694445355,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,'2027-03-27T18:00:00+01:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(7,'excluding','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron+exclude','{"cron": "0 */6 * * *", "exclude": ["sun", "12:00-13:00"]}','{"cron": "0 0-18/6 * * *", "real_clock": true, "exclude": ["sun", "12:00-13:00"], "if_excluded": "skip"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-27 18:00:00','2027-03-27 18:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,1670262254092568002,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(8,'shifted','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron+exclude','{"cron": "0 7 28 * *", "exclude": ["2027-03-28"], "if_excluded": "after"}','{"cron": "0 7 28 * *", "exclude": ["2027-03-28"], "if_excluded": "after"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-29 07:00:00','2027-03-29 07:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,2971485406425422863,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(9,'weekday-step','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "0 9 * * fri/2"}','{"cron": "0 9 * * 0,5"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/work','2027-03-28 09:00:00','2027-03-28 09:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,594915710394491306,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(10,'question-mark','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "0 9 ? * 2"}','{"cron": "0 9 * * 2"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/work','2027-03-30 09:00:00','2027-03-30 09:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,3510678724564415250,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(11,'backfilled','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "0 9 * * *"}','{"cron": "0 9 * * *"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'paused','Paused through python.','5/default/work','2027-03-28 09:00:00','2027-03-27 15:00:00','2027-03-27 08:00:00',NULL,'2027-03-27 12:30:02','2027-03-27 15:00:00',0,0,3486906946465211927,6,2,5,0,1,0,0,'2027-03-27 09:00:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 12:30:02',2,6,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 09:00:00','2027-03-27 09:00:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(12,'in-paused-queue-job','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "30 */8 * * *"}','{"cron": "30 0,8,16 * * *", "real_clock": true}','UTC',NULL,NULL,NULL,0.0,'closed',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'paused',NULL,'+5/closed/work','2027-03-27 16:30:00',NULL,'2027-03-27 08:00:00',NULL,NULL,NULL,0,0,2961543334482363085,1,1,0,0,1,0,0,'2027-03-27 08:30:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02',NULL,'2027-03-27 08:30:00','2027-03-27 08:30:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(13,'in-night-queue','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "30 */8 * * *"}','{"cron": "30 0,8,16 * * *", "real_clock": true}','UTC',NULL,NULL,NULL,0.0,'night',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'paused',NULL,'+5/night/work','2027-03-27 16:30:00',NULL,'2027-03-27 08:00:00',NULL,NULL,NULL,0,0,1600390382488978187,1,1,0,0,1,0,0,'2027-03-27 08:30:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02',NULL,'2027-03-27 08:30:00','2027-03-27 08:30:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(14,'failing','job','fail',NULL,NULL,NULL,NULL,'fail','[]','{}',NULL,'{}','cron','{"cron": "0 10 * * *"}','{"cron": "0 10 * * *"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/fail','2027-03-28 10:00:00','2027-03-28 10:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,4312099985033197459,1,1,0,0,1,1,0,'2027-03-27 10:00:00','failed',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(15,'rule','rule','Stand-up',NULL,NULL,NULL,NULL,NULL,'[]','{}','{"text":"Stand-up"}','{}','calendar','{"days": 1, "at": "18:00"}','{"days": 1, "at": ["18:00"], "anchor": "2027-03-27"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5//','2027-03-27 18:00:00','2027-03-27 18:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,939047106715453455,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(16,'skipping','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "0 */12 * * *"}','{"cron": "0 0,12 * * *", "real_clock": true}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work','2027-03-28 00:00:00','2027-03-28 00:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,3821585291126208753,1,1,0,0,1,0,0,'2027-03-27 12:00:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,'[{"cause": "skip", "start": "2027-03-28T00:00:00+00:00", "end": "2027-03-28T23:59:59.999999+00:00", "reason": "Skipped through python.", "by_owner": false}]',NULL,NULL,NULL,'2027-03-27 12:00:00','2027-03-27 12:00:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(17,'snoozed','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','cron','{"cron": "0 */12 * * *"}','{"cron": "0 0,12 * * *", "real_clock": true}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/work','2027-03-28 01:00:00','2027-03-28 01:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,2165557713148663947,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,'2027-03-27 12:00:00','[{"cause": "snooze", "start": "2027-03-27T08:00:00+00:00", "end": "2027-03-28T00:59:59.999999+00:00", "reason": "Snoozed until 2027-03-28T01:00:00Z through python.", "by_owner": false}]',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(18,'tsk_01a2c4ad66aff498c08ff928e2284ac77b80','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["succeeded",[2.5,null]]','{"text":"é"}',NULL,'{}','date','{"when": "2027-03-27T08:00:00+00:00"}','{"at": "2027-03-27T08:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'completed',NULL,'+5/default/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,0,0,148818371842449051,1,1,0,0,1,0,0,'2027-03-27 08:00:00','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default','2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(19,'tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c','job','tests.compatibility.shop.bounce',NULL,NULL,NULL,NULL,'tests.compatibility.shop.bounce','["failed"]','{}',NULL,'{}','date','{"when": "2027-03-27T08:00:00+00:00"}','{"at": "2027-03-27T08:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,1,5.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'failed',NULL,'+5/default/tests.compatibility.shop.bounce',NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:05',NULL,NULL,0,0,102178141791937875,1,1,0,0,1,1,1,'2027-03-27 08:00:05','failed',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(20,'tsk_01a2c4ad66b5f45eb78b398eb8d143e5d655','job','tests.compatibility.shop.bounce',NULL,NULL,NULL,NULL,'tests.compatibility.shop.bounce','["retried",1]','{}',NULL,'{}','date','{"when": "2027-03-27T08:00:00+00:00"}','{"at": "2027-03-27T08:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,1,5.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'completed',NULL,'+5/default/tests.compatibility.shop.bounce',NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:05',NULL,NULL,0,0,3649117204765544337,1,1,0,0,1,0,0,'2027-03-27 08:00:05','succeeded',NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default','2027-03-27 08:00:05','2027-03-27 08:00:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(21,'tsk_01a2c4ad66b910995a4c08ef88f73a99d161','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["deferred"]','{}',NULL,'{}','date','{"when": "2027-03-28T09:00:00+00:00"}','{"at": "2027-03-28T09:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',15,0,60.0,30.0,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+15/default/tests.compatibility.shop.send','2027-03-28 09:00:00','2027-03-28 09:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,0,0,1737823129545184581,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(22,'tsk_01a2c4ad66bc5757541f928a08bcef6e5c7c','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["cancelled"]','{}',NULL,'{}','date','{"when": "2027-03-28T09:00:00+00:00"}','{"at": "2027-03-28T09:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'cancelled','Cancelled through python.','+5/default/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,0,0,4369570202782081464,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(23,'r_d21e91fa55773af7','rule','Alert: tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c (tests.compatibility.shop.bounce) failed',NULL,NULL,NULL,'scheduler.alert.adapter',NULL,'[]','{}','{"type":"scheduler.alert","alert_id":"alert_01a968e5457bb6fd","problem":"failed","title":"tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c (tests.compatibility.shop.bounce) failed","raised_at":"2027-03-27T08:00:15Z","count":1,"jobs":[{"job_id":"tsk_01a2c4ad66b267fc1bbb760a1bd32dfc245c","function":"tests.compatibility.shop.bounce","run_id":"run_01a2c4ad66cabc9171c61f0000","cause":"ConnectionError: The vendor is down.","url":null}]}','{}','date','{"when": "2027-03-27T08:00:15+00:00"}','{"at": "2027-03-27T08:00:15Z"}','UTC',NULL,NULL,NULL,0.0,'alerts',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5//alerts',NULL,NULL,'2027-03-27 08:00:15',NULL,NULL,NULL,0,0,3045407655145232700,1,1,1,0,1,0,16,'2027-03-27 12:08:30',NULL,NULL,NULL,NULL,'2027-03-27 08:00:15','2027-03-27 08:00:15',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(24,'r_3b4dd909273085fd','rule','Alert: failing (fail) failed',NULL,NULL,NULL,'scheduler.alert.adapter',NULL,'[]','{}','{"type":"scheduler.alert","alert_id":"alert_a5b43e06731ad535","problem":"failed","title":"failing (fail) failed","raised_at":"2027-03-27T10:00:10Z","count":1,"jobs":[{"job_id":"failing","function":"fail","run_id":"run_01a2c4ad68c57b203621f20000","cause":"RuntimeError: It broke.","url":null}]}','{}','date','{"when": "2027-03-27T10:00:10+00:00"}','{"at": "2027-03-27T10:00:10Z"}','UTC',NULL,NULL,NULL,0.0,'alerts',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5//alerts',NULL,NULL,'2027-03-27 10:00:10',NULL,NULL,NULL,0,0,3324569544954766559,1,1,1,0,1,0,14,'2027-03-27 12:08:25',NULL,NULL,NULL,NULL,'2027-03-27 10:00:10','2027-03-27 10:00:10',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(25,'tsk_01a2c4ad6b0fa2af9601c23f99b554748fb8','job','tests.compatibility.shop.bounce',NULL,NULL,NULL,NULL,'tests.compatibility.shop.bounce','["retry-waiting",1]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:00+00:00"}','{"at": "2027-03-27T12:30:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,2,3000.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/tests.compatibility.shop.bounce',NULL,NULL,'2027-03-27 12:30:00',NULL,NULL,NULL,0,0,4392751401164121382,1,1,1,0,1,0,1,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(26,'tsk_01a2c4ad6b13b2cc8a3ab41f47996ae0321d','job','tests.compatibility.shop.crawl',NULL,NULL,NULL,NULL,'tests.compatibility.shop.crawl','["put-off"]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:00+00:00"}','{"at": "2027-03-27T12:30:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/tests.compatibility.shop.crawl',NULL,NULL,'2027-03-27 12:30:00',NULL,NULL,NULL,0,0,3304589054043905605,1,1,1,0,1,0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(27,'job-put-off','job','resume',NULL,NULL,NULL,NULL,'resume','["job-put-off"]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:00+00:00"}','{"at": "2027-03-27T12:30:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/resume',NULL,NULL,'2027-03-27 12:30:00',NULL,NULL,NULL,0,0,3532579181303381349,1,1,1,0,1,0,0,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(28,'job-retry-waiting','job','fail',NULL,NULL,NULL,NULL,'fail','[]','{"times":1}',NULL,'{}','date','{"when": "2027-03-27T12:30:00+00:00"}','{"at": "2027-03-27T12:30:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,1,3000.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/default/fail',NULL,NULL,'2027-03-27 12:30:00',NULL,NULL,NULL,0,0,2755584318820713818,1,1,1,0,1,0,1,'2027-03-27 12:30:00',NULL,NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(29,'rated-1','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:00+00:00"}','{"at": "2027-03-27T12:30:00Z"}','UTC',NULL,NULL,NULL,0.0,'vendor',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'completed',NULL,'5/vendor/work',NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,0,0,4228267590656133858,1,1,0,0,1,0,0,'2027-03-27 12:30:00','succeeded',NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:00','2027-03-27 12:30:00',NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(30,'rated-2','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:01+00:00"}','{"at": "2027-03-27T12:30:01Z"}','UTC',NULL,NULL,NULL,0.0,'vendor',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'5/vendor/work',NULL,NULL,'2027-03-27 12:30:01',NULL,NULL,NULL,0,0,2337453099736155876,1,1,1,0,1,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:01','2027-03-27 12:30:01',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(31,'tsk_01a2c4ad6b9c63c1a940a228f44d8974920b','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["rated"]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:02+00:00"}','{"at": "2027-03-27T12:30:02Z"}','UTC',NULL,NULL,NULL,0.0,'vendor',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/vendor/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 12:30:02',NULL,NULL,NULL,0,0,4313204834562354542,1,1,1,0,1,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02','2027-03-27 12:30:02',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(32,'tsk_01a2c4ad6bb9aac8af6689a120e743d0cd68','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["in-paused-queue"]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:02+00:00"}','{"at": "2027-03-27T12:30:02Z"}','UTC',NULL,NULL,NULL,0.0,'closed',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'paused',NULL,'+5/closed/tests.compatibility.shop.send','2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,NULL,NULL,0,0,1772467839078419483,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02','2027-03-27 12:30:02',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02','default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(33,'one-shot-in-paused-queue','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','date','{"when": "2027-03-27T12:30:02+00:00"}','{"at": "2027-03-27T12:30:02Z"}','UTC',NULL,NULL,NULL,0.0,'closed',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'paused',NULL,'+5/closed/work','2027-03-27 12:30:02',NULL,'2027-03-27 12:30:02',NULL,NULL,NULL,0,0,586723195023923771,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02','2027-03-27 12:30:02',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-03-27 12:30:02',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(34,'r_0e81c5b761777bd8','rule','Alert: 2 jobs are overdue',NULL,NULL,NULL,'scheduler.alert.adapter',NULL,'[]','{}','{"type":"scheduler.alert","alert_id":"alert_d9353d851ce18829","problem":"overdue","title":"2 jobs are overdue","raised_at":"2027-03-27T12:35:11Z","count":2,"jobs":[{"job_id":"rated-2","function":"work","run_id":null,"cause":"work has been due since 2027-03-27T12:30:01Z: no worker offers it on the queue ''vendor''.","url":null},{"job_id":"tsk_01a2c4ad6b9c63c1a940a228f44d8974920b","function":"tests.compatibility.shop.send","run_id":null,"cause":"tests.compatibility.shop.send has been due since 2027-03-27T12:30:02Z: no worker offers it on the queue ''vendor''.","url":null}]}','{}','date','{"when": "2027-03-27T12:35:11.000001+00:00"}','{"at": "2027-03-27T12:35:11.000001Z"}','UTC',NULL,NULL,NULL,0.0,'alerts',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5//alerts',NULL,NULL,'2027-03-27 12:35:11.000001',NULL,NULL,NULL,0,0,468173663044135640,1,1,1,0,1,0,11,'2027-03-27 12:52:14.000001',NULL,NULL,NULL,NULL,'2027-03-27 12:35:11.000001','2027-03-27 12:35:11.000001',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(35,'untold','job','fail',NULL,NULL,NULL,NULL,'fail','[]','{}',NULL,'{}','date','{"when": "2027-03-27T12:59:55+00:00"}','{"at": "2027-03-27T12:59:55Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'failed',NULL,'5/default/fail',NULL,NULL,'2027-03-27 12:59:55','2027-03-27 12:59:55',NULL,NULL,0,0,611031394577693839,1,1,0,0,1,1,0,'2027-03-27 12:59:55','failed',NULL,NULL,NULL,'2027-03-27 12:59:55','2027-03-27 12:59:55',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(36,'tsk_01a2c4ad6f65592122901f815e85c309252e','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["running"]','{}',NULL,'{}','date','{"when": "2027-03-27T13:00:00+00:00"}','{"at": "2027-03-27T13:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,1,600.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'running',NULL,'+5/default/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 13:00:00',NULL,NULL,NULL,0,0,3127886383938981066,1,1,1,1,1,0,0,'2027-03-27 13:00:00',NULL,NULL,NULL,NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,'account:7',NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(37,'tsk_01a2c4ad6f73dd7c75cf2a010db11bfb76fb','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["running-with-no-retry"]','{}',NULL,'{}','date','{"when": "2027-03-27T13:00:00+00:00"}','{"at": "2027-03-27T13:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'running',NULL,'+5/default/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 13:00:00',NULL,NULL,NULL,0,0,1987709431655956690,1,1,1,1,1,0,0,'2027-03-27 13:00:00',NULL,NULL,NULL,NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(38,'tsk_01a2c4ad6f8639386f13e19ab2533ecd47ef','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["locked"]','{}',NULL,'{}','date','{"when": "2027-03-27T13:00:00+00:00"}','{"at": "2027-03-27T13:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/tests.compatibility.shop.send',NULL,NULL,'2027-03-27 13:00:00',NULL,NULL,NULL,0,0,2130800041923523324,1,1,1,0,1,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,'account:7',NULL,'default',NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(39,'job-locked','job','work',NULL,NULL,NULL,NULL,'work','[]','{}',NULL,'{}','date','{"when": "2027-03-27T13:00:00+00:00"}','{"at": "2027-03-27T13:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'skip',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/work',NULL,NULL,'2027-03-27 13:00:00',NULL,NULL,NULL,0,0,1147700546732764838,1,1,1,0,1,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,'account:7',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "django_chronis_schedule" VALUES(40,'tsk_01a2c4ad6fbfba262314bff16f36288d8546','job','tests.compatibility.shop.send',NULL,NULL,NULL,NULL,'tests.compatibility.shop.send','["waiting",{"order":7}]','{}',NULL,'{}','date','{"when": "2027-03-27T13:00:00+00:00"}','{"at": "2027-03-27T13:00:00Z"}','UTC',NULL,NULL,NULL,0.0,'default',5,0,60.0,NULL,0,'run_once',60.0,'skip',NULL,NULL,NULL,'scheduled',NULL,'+5/default/tests.compatibility.shop.send','2027-03-27 13:00:00','2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,0,0,1719691096060263409,0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'default',NULL,NULL,NULL,NULL);
CREATE TABLE "django_chronis_semaphore" ("key" varchar(390) NOT NULL PRIMARY KEY, "starts_json" text NOT NULL);
INSERT INTO "django_chronis_semaphore" VALUES('','[]');
INSERT INTO "django_chronis_semaphore" VALUES('queue:vendor','[[1806150600.0, 1]]');
CREATE TABLE "django_chronis_submission" ("digest" varchar(64) NOT NULL PRIMARY KEY, "answer_json" text NULL, "at" datetime NOT NULL);
CREATE TABLE "django_chronis_tag" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(32) NOT NULL, "schedule_id" bigint NOT NULL REFERENCES "django_chronis_schedule" ("id") DEFERRABLE INITIALLY DEFERRED);
INSERT INTO "django_chronis_tag" VALUES(1,'7eed358de16c25fd565de7069e1e022a',2);
CREATE TABLE "django_chronis_tally" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "hour" datetime NOT NULL, "status" varchar(16) NOT NULL, "runs" bigint NOT NULL, "timed" bigint NOT NULL, "late_seconds" real NOT NULL, "latest_seconds" real NOT NULL);
INSERT INTO "django_chronis_tally" VALUES(1,'2027-03-27 08:00:00','succeeded',4,3,0.0,0.0);
INSERT INTO "django_chronis_tally" VALUES(2,'2027-03-27 08:00:00','failed',1,0,0.0,0.0);
INSERT INTO "django_chronis_tally" VALUES(6,'2027-03-27 09:00:00','succeeded',1,1,0.0,0.0);
INSERT INTO "django_chronis_tally" VALUES(7,'2027-03-27 10:00:00','failed',1,1,0.0,0.0);
INSERT INTO "django_chronis_tally" VALUES(8,'2027-03-27 12:00:00','succeeded',4,4,0.0,0.0);
INSERT INTO "django_chronis_tally" VALUES(12,'2027-03-27 12:00:00','failed',1,1,0.0,0.0);
CREATE TABLE "django_chronis_worker" ("id" varchar(190) NOT NULL PRIMARY KEY, "host" varchar(255) NOT NULL, "pid" integer NOT NULL, "concurrency" integer NOT NULL, "poll_interval" real NOT NULL, "lease" real NOT NULL, "offer_json" text NOT NULL, "problem" text NULL, "started_at" datetime NOT NULL, "polling_since" datetime NULL, "polled_at" datetime NOT NULL, "lease_until" datetime NOT NULL, "ended_at" datetime NULL, "lost" bool NOT NULL, "started_through" bigint NULL);
INSERT INTO "django_chronis_worker" VALUES('host:13912:13394c','host',13912,20,31536000000.0,30.0,'{"functions": ["work", "fail", "resume", "tests.compatibility.shop.send", "tests.compatibility.shop.bounce", "tests.compatibility.shop.crawl"], "queues": [], "routes": [{"adapter": "pager", "namespaces": ["ops"], "targets": [], "owner": null, "unowned_only": false, "after": [], "alerts": false}, {"adapter": "scheduler.alert.adapter", "namespaces": [], "targets": ["scheduler.alert.adapter"], "owner": null, "unowned_only": false, "after": [], "alerts": true}, {"adapter": null, "namespaces": [], "targets": [], "owner": null, "unowned_only": false, "after": [{"adapter": "pager", "namespaces": ["ops"], "targets": [], "owner": null, "unowned_only": false, "after": [], "alerts": false}], "alerts": false}], "declarations": {"declared": "site:29c0528fb2ea0d955b4193b0b5ed053b"}, "runs_jobs": true}',NULL,'2027-03-27 08:00:00','2027-03-27 08:00:00','2027-03-27 13:00:00','2027-03-27 13:00:30',NULL,0,0);
INSERT INTO "django_chronis_worker" VALUES('host:13912:6fc882','host',13912,20,31536000000.0,30.0,'{"functions": ["work", "fail", "resume", "tests.compatibility.shop.send", "tests.compatibility.shop.bounce", "tests.compatibility.shop.crawl"], "queues": [], "routes": [{"adapter": "pager", "namespaces": ["ops"], "targets": [], "owner": null, "unowned_only": false, "after": [], "alerts": false}, {"adapter": "scheduler.alert.adapter", "namespaces": [], "targets": ["scheduler.alert.adapter"], "owner": null, "unowned_only": false, "after": [], "alerts": true}, {"adapter": null, "namespaces": [], "targets": [], "owner": null, "unowned_only": false, "after": [{"adapter": "pager", "namespaces": ["ops"], "targets": [], "owner": null, "unowned_only": false, "after": [], "alerts": false}], "alerts": false}], "declarations": {"declared": "site:29c0528fb2ea0d955b4193b0b5ed053b"}, "runs_jobs": true}',NULL,'2027-03-27 13:00:00','2027-03-27 13:00:00','2027-03-27 13:00:00','2027-03-27 13:00:30',NULL,0,0);
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
INSERT INTO "django_migrations" VALUES(1,'django_chronis','0001_initial','2026-12-30 02:00:26.854747');
INSERT INTO "django_migrations" VALUES(2,'django_chronis','0002_windows_and_causes','2026-12-30 02:00:27.109778');
INSERT INTO "django_migrations" VALUES(3,'django_chronis','0003_limits_and_queues','2026-12-30 02:00:27.179224');
INSERT INTO "django_migrations" VALUES(4,'django_chronis','0004_tasks','2026-12-30 02:00:27.192659');
INSERT INTO "django_migrations" VALUES(5,'django_chronis','0005_progress_and_successes','2026-12-30 02:00:27.263233');
INSERT INTO "django_migrations" VALUES(6,'django_chronis','0006_alerts','2026-12-30 02:00:27.272065');
INSERT INTO "django_migrations" VALUES(7,'django_chronis','0007_argument_types','2026-12-30 02:00:27.283911');
INSERT INTO "django_migrations" VALUES(8,'django_chronis','0008_environment','2026-12-30 02:00:27.288672');
INSERT INTO "django_migrations" VALUES(9,'django_chronis','0009_submissions','2026-12-30 02:00:27.294309');
CREATE INDEX "chronis_owner_paused" ON "django_chronis_owner" ("paused_at") WHERE "paused_at" IS NOT NULL;
CREATE INDEX "django_chronis_attempt_run_id_ca990ffe" ON "django_chronis_attempt" ("run_id");
CREATE INDEX "chronis_due" ON "django_chronis_schedule" ("lane", "due_at") WHERE "due_at" IS NOT NULL;
CREATE INDEX "chronis_owner" ON "django_chronis_schedule" ("owner", "due_at") WHERE "owner" IS NOT NULL;
CREATE INDEX "chronis_namespace" ON "django_chronis_schedule" ("namespace", "due_at") WHERE "namespace" IS NOT NULL;
CREATE INDEX "chronis_target" ON "django_chronis_schedule" ("target", "due_at") WHERE "target" IS NOT NULL;
CREATE INDEX "chronis_declared" ON "django_chronis_schedule" ("declaration") WHERE "declaration" IS NOT NULL;
CREATE INDEX "chronis_status" ON "django_chronis_schedule" ("status", "ended_at");
CREATE INDEX "chronis_function" ON "django_chronis_schedule" ("function", "id");
CREATE INDEX "chronis_trouble" ON "django_chronis_schedule" ("last_run_status", "ended_at", "last_run_at") WHERE "last_run_status" IN ('failed', 'timed_out', 'lost', 'missed', 'skipped', 'cancelled');
CREATE INDEX "django_chronis_change_schedule_id_3b34f524" ON "django_chronis_change" ("schedule_id");
CREATE INDEX "django_chronis_tag_schedule_id_8dbffd2e" ON "django_chronis_tag" ("schedule_id");
CREATE INDEX "chronis_tally" ON "django_chronis_tally" ("hour");
CREATE INDEX "chronis_worker_ended" ON "django_chronis_worker" ("ended_at");
CREATE INDEX "chronis_ready" ON "django_chronis_run" ("lane", "ready_at") WHERE "ready_at" IS NOT NULL;
CREATE INDEX "chronis_outcome" ON "django_chronis_run" ("status", "finished_at");
CREATE INDEX "chronis_tag" ON "django_chronis_tag" ("digest", "schedule_id");
CREATE INDEX "chronis_blocked" ON "django_chronis_blockedrun" ("key", "rank", "since", "id");
CREATE INDEX "chronis_unblocked" ON "django_chronis_blockedrun" ("unblocked_at") WHERE "unblocked_at" IS NOT NULL;
CREATE INDEX "chronis_untold" ON "django_chronis_incident" ("due_at") WHERE "due_at" IS NOT NULL;
CREATE INDEX "chronis_submitted" ON "django_chronis_submission" ("at");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('django_migrations',9);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_schedule',40);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_change',48);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_tag',1);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_attempt',45);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_tally',12);
INSERT INTO "sqlite_sequence" VALUES('django_chronis_notice',3);
COMMIT;
