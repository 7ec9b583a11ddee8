from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="assistant:home")),
    path("admin/", admin.site.urls),
    path("assistant/", include("example_project.assistant.urls")),
    path("orders/", include("example_project.orders.urls")),
    path("chronis/", include("django_chronis.urls")),
]
