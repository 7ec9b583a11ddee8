"""A site with a second admin of its own."""

from django.contrib import admin
from django.urls import path

from django_chronis.admin import register

site = admin.AdminSite(name="ops")
register(site)
register(site)

urlpatterns = [path("admin/", admin.site.urls), path("ops/", site.urls)]
