import uuid

from django import forms


class OrderForm(forms.Form):
    item = forms.CharField(max_length=100, widget=forms.TextInput({"aria-label": "Item", "placeholder": "A teapot"}))
    page = forms.UUIDField(initial=uuid.uuid4, widget=forms.HiddenInput)
