from tests.tasks.library import task


@task
def unlisted():
    return "unlisted"
