from tests.tasks.library import task


@task
def listed():
    return "listed"
