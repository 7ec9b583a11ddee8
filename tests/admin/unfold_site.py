"""The site that django-unfold puts in place of Django's own."""

from django.urls import path
from unfold.sites import UnfoldAdminSite

from django_chronis.admin import register

site = UnfoldAdminSite()
register(site)

urlpatterns = [path("admin/", site.urls)]
