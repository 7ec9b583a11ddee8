from django.utils.translation import gettext_lazy as _

from django_chronis.models.tally import Tally


class Dashboard(Tally):
    """Stores nothing. The admin's index and sidebar link only to models, so the dashboard has to be one."""

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("dashboard")
        verbose_name_plural = _("dashboard")
        default_permissions = ()


class Function(Tally):
    """Likewise, for the page of functions."""

    class Meta:
        app_label = "django_chronis"
        proxy = True
        verbose_name = _("function")
        verbose_name_plural = _("functions")
        default_permissions = ()
