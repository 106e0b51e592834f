from django.urls import path

from labeling.sign_on import views

urlpatterns = [
    path("", views.start, name="sign_on"),
    path("connect/", views.connect, name="sign_on_connect"),
    path("callback/", views.callback, name="sign_on_callback"),
]
