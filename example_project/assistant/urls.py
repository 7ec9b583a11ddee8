from django.contrib.auth.views import LogoutView
from django.urls import path

from example_project.assistant import views

app_name = "assistant"
urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", views.sign_in, name="in"),
    path("sign-out/", LogoutView.as_view(next_page="assistant:in"), name="out"),
    path("lists/", views.lists, name="lists"),
    path("create/", views.create, name="create"),
    path("notices/<int:notice_id>/snooze/", views.snooze, name="snooze"),
    path("<str:rule_id>/cancel/", views.cancel, name="cancel"),
    path("notices/<int:notice_id>/dismiss/", views.dismiss, name="dismiss"),
]
