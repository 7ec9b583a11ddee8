import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item", models.CharField(max_length=100)),
                (
                    "page",
                    models.UUIDField(
                        help_text="Of the form that placed it, so that a second click places no second order."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("placed", "Placed"),
                            ("waiting", "Paid, and waiting for approval"),
                            ("shipped", "Approved and shipped"),
                            ("refused", "Refused and refunded"),
                            ("expired", "Not approved in time, and refunded"),
                            ("cancelled", "Cancelled and refunded"),
                        ],
                        default="placed",
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=150)),
                (
                    "customer",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("customer", "page", "item"), name="orders_order_once")]
            },
        ),
    ]
