from django.urls import path

from example_project.orders import views

app_name = "orders"
urlpatterns = [
    path("", views.home, name="home"),
    path("list/", views.order_list, name="list"),
    path("<int:pk>/approve/", views.decide, {"approved": True}, name="approve"),
    path("<int:pk>/refuse/", views.decide, {"approved": False}, name="refuse"),
]
