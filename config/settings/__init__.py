"""Settings for every command. docs/deployment.md lists the environment variables."""

from pathlib import Path

from django.utils.csp import CSP

from config.data_directory import get_data_directory
from config.secret_key import read_secret_key
from config.settings.cpu_quota import count_usable_cpus
from config.settings.environment import (
    get_client_ip_header,
    get_database_settings,
    get_debug_flag,
    get_environment_integer,
    get_from_address,
    get_mailers,
    get_oidc_app,
    get_password_sign_in_flag,
    get_signup_policy,
    get_site_name,
    get_site_url,
    get_trusted_proxies,
    parse_host,
)

DATA_DIR = get_data_directory()
# A wheel keeps templates, static files and fixtures inside this package; a checkout, beside it.
_package_directory = Path(__file__).resolve().parent.parent
ASSETS_DIR = (
    _package_directory if (_package_directory / "templates").is_dir() else _package_directory.parent
)
BANK_DIR = ASSETS_DIR / "fixtures"

DEBUG = get_debug_flag()
SECRET_KEY = read_secret_key()
WORKERS = get_environment_integer(
    "CERTPREP_WORKERS", default=min(count_usable_cpus(), 8), maximum=64
)

SITE_NAME = get_site_name()
# With `SITE_URL` the site is public; without it, it is a personal install.
SITE_URL = get_site_url()
_host = parse_host(SITE_URL or "http://localhost")
ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
TRUSTED_PROXIES = get_trusted_proxies()
CLIENT_IP_HEADER = get_client_ip_header()
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SITE_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if SECURE_SSL_REDIRECT else 0
# HSTS for subdomains, and preloading it, would bind hosts that are not CertPrep's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SILENCED_SYSTEM_CHECKS += ["mail.W001"]  # With no mailer, no page sends mail.

DATABASES = {"default": get_database_settings(DATA_DIR / "certprep.sqlite3")}
CACHES = {
    # Holds only rate limits, in the database so that all servers share the counters.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_ratelimit",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # For the `cache` template tag. An entry is constant or keyed by `Exam.cache_token`.
    "template_fragments": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

MAILERS = get_mailers()
SENDS_MAIL = bool(MAILERS)
DEFAULT_FROM_EMAIL = get_from_address(SITE_NAME, _host)

INSTALLED_APPS = [
    "operations",
    "teams",
    "quizzes",
    "accounts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "quizzes.authoring.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "operations.health.health_check_middleware",
    "operations.server.proxy.proxy_middleware",
    "django.middleware.security.SecurityMiddleware",
    "accounts.static_files.private_diagram_middleware",
    "quizzes.catalog.views.diagrams.restricted_diagram_middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "quizzes.study.views.drafts.DraftOwnerMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "quizzes.authoring.admin_resubmission.resubmission_middleware",
    "django_htmx.middleware.HtmxMiddleware",
    "accounts.middleware.learner_middleware",
    "quizzes.study.views.offline.middleware.ClearDeviceMiddleware",
    "accounts.loopback.loopback_alias_middleware",
    "accounts.middleware.DeletedLearnerMiddleware",
    "accounts.middleware.RateLimitMiddleware",
    "accounts.middleware.PasswordsDisabledMiddleware",
    "accounts.middleware.PrivateSiteMiddleware",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 12 * 1024 * 1024  # Room to paste 10,000 questions.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 12_500  # 6 fields for each of a formset's 2,000 rows at most.
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "loaders": [
                (
                    "accounts.template_loader.Loader",
                    [
                        "django.template.loaders.filesystem.Loader",
                        "django.template.loaders.app_directories.Loader",
                    ],
                )
            ],
            "builtins": ["accounts.template_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.context_processors.get_site_context",
                "quizzes.study.views.offline.context_processors.get_offline_context",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"  # For templates/django/forms.

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = True

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "img-src": [CSP.SELF, "data:"],  # The second factor's QR code.
    "object-src": [CSP.NONE],
}

AUTH_USER_MODEL = "accounts.User"
# Sessions store this path, so changing it needs a data migration like accounts' 0004.
AUTHENTICATION_BACKENDS = ["operations.auth_backends.PreparedAuthenticationBackend"]
SESSION_ENGINE = "operations.auth_backends"
PASSWORD_HASHERS = [
    "accounts.hashers.Argon2idHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",  # 0.1.0's, replaced at each sign-in.
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "accounts.password_validation.UncachedCommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 60 * 60 * 24 * 60
ACCOUNT_ADAPTER = "accounts.adapter.AccountAdapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if SENDS_MAIL else "none"
ACCOUNT_FORMS = {
    "change_password": "accounts.forms.ChangePasswordForm",
    "login": "accounts.forms.LoginForm",
    "reauthenticate": "accounts.forms.PasswordCheckForm",
    "reset_password": "accounts.forms.ResetRequestForm",
    "reset_password_from_key": "accounts.forms.NewPasswordForm",
    "signup": "accounts.forms.SignupForm",
}
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}  # accounts/urls.py omits codes by mail.
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
# Limits per IP address are in RATE_LIMITS instead: accounts/rate_limits.py gives the reason.
ACCOUNT_RATE_LIMITS = {
    "confirm_email": "3/10m/key",
    "login": None,
    "login_failed": "10/5m/key",  # Second-factor codes.
    "reset_password": "5/h/key",
    "reset_password_from_key": None,
    "signup": None,
}
# (maximum count, window in seconds). A class of 200 behind one IP address stays within them.
RATE_LIMITS = {
    "account_login": (1000, 300),
    "account_reset_password": (400, 3600),
    "account_reset_password_from_key": (1000, 3600),
    "account_signup": (1000, 3600),
    "download_exam": (2000, 3600),
    "emailed_roster": (10, 24 * 3600),
    "join_team": (1000, 3600),
    "new_guest": (1000, 3600),
    "openid_connect_login": (1000, 300),
    "wrong_password_per_account": (50, 300),
    "wrong_password_per_client": (10, 300),
    "wrong_password_per_ip": (600, 300),
}
MFA_ALLOW_UNVERIFIED_EMAIL = not SENDS_MAIL
MFA_TOTP_ISSUER = SITE_NAME
MFA_TOTP_TOLERANCE = 1  # A code typed just as it changes still counts.

PASSWORD_SIGN_IN = get_password_sign_in_flag()
_oidc_app = get_oidc_app()
OIDC_ISSUER = _oidc_app["provider_id"] if _oidc_app else ""
if _oidc_app:  # The provider imports an HTTP client, which takes 8 MiB.
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
SOCIALACCOUNT_ADAPTER = "accounts.single_sign_on.SocialAccountAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APP": _oidc_app}}

SIGNUP_OPEN, SIGNUP_DOMAINS = get_signup_policy()
PRIVATE_SITE = not SIGNUP_OPEN or bool(SIGNUP_DOMAINS)
# Days that a guest's history is kept after the last visit. The cookie lasts at most 400 days.
GUEST_DAYS = (
    get_environment_integer("CERTPREP_GUEST_DAYS", default=180, maximum=400) if SITE_URL else None
)

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "operations.log_formatting.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {
        "stdout": {
            "class": "logging.StreamHandler",
            "stream": "ext://sys.stdout",
            "formatter": "plain",
        }
    },
    "root": {"handlers": ["stdout"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
