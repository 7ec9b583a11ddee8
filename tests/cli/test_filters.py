from django_chronis import scheduler


def test_list_takes_ids_and_log_takes_statuses(chronis, clock):
    for job_id, function in ("a", "note"), ("b", "fail"), ("c", "note"):
        scheduler.once().config(job_id=job_id).run(function)
    clock.advance()
    assert [each["id"] for each in chronis("list", "--id", "a", "--id", "b")] == ["a", "b"]
    assert [each["rule_id"] for each in chronis("log", "--status", "failed", "--status", "lost")] == ["b"]
    assert chronis("log", "a", "--status", "failed") == []
    assert "'faild'" in chronis.refusal("log", "--status", "faild")
