from django_chronis import scheduler
from tests.handoff.shop import tasks

scheduler.function("ship")(tasks.ship)
scheduler.register_job_function("ship slowly", tasks.ship.s().set(queue="slow"))
scheduler.function("pack")(tasks.pack)
scheduler.register_job_function("pack slowly", tasks.pack.using(queue_name="slow"))
scheduler.on(month="feb", day=29)(tasks.bill)
