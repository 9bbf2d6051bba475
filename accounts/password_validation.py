from django.contrib.auth.password_validation import CommonPasswordValidator

from accounts.models import User


class UncachedCommonPasswordValidator(CommonPasswordValidator):
    """Reads Django's list for each new password, instead of holding 2 MiB in every worker."""

    def __init__(self) -> None:
        pass

    def validate(self, password: str, user: User | None = None) -> None:
        CommonPasswordValidator().validate(password, user)
