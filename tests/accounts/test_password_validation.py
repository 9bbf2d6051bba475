import pytest
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from tests.conftest import PASSWORD


def test_only_common_password_is_rejected():
    assert validate_password(PASSWORD) is None
    with pytest.raises(ValidationError, match="too common"):
        validate_password("Password123")
