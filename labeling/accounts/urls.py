from django.contrib.auth.views import LogoutView
from django.urls import path

from labeling.accounts import people_views, token_views, views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    path("sign-in/link/<str:secret>/", views.sign_in_link, name="sign_in_link"),
    path("sign-in/invitation/<str:secret>/", views.invitation_link, name="invitation_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("password/", views.change_password, name="password"),
    path("people/", people_views.people_page, name="people"),
    path("people/<int:user_id>/", people_views.change_person, name="change_person"),
    path("tokens/", token_views.tokens_page, name="tokens"),
    path("tokens/<int:token_id>/revoke/", token_views.revoke_token, name="revoke_token"),
]
