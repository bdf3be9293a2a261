"""Keep a hosted dashboard behind Streamlit's login whenever one is configured."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import streamlit as st


def require_login() -> None:
    """End the run here unless no login is configured, or the visitor is signed in and allowed."""
    if not st.secrets.load_if_toml_exists() or "auth" not in st.secrets:
        return
    if not st.user.get("is_logged_in"):
        st.title("Sign in to SIKT", anchor=False)
        providers = [name for name, value in st.secrets["auth"].items() if _is_provider(value)]
        for provider in providers or [None]:
            label = f"Sign in with {provider}" if provider else "Sign in"
            st.button(label, type="primary", on_click=st.login, args=(provider,))
        st.stop()
    st.sidebar.button("Sign out", on_click=st.logout, icon=":material/logout:", type="tertiary")
    if not is_allowed(st.user.to_dict(), st.secrets.get("sikt", {}).get("allowed_emails", [])):
        st.error("This account may not use this dashboard. Ask its host to add you to `allowed_emails`.")
        st.stop()


def is_allowed(user: Mapping[str, Any], patterns: str | Sequence[str]) -> bool:
    """Whether the user's address is listed. Nobody is until the host says who: anyone can get an account."""
    email = str(user.get("email") or "").lower()
    listed = [patterns] if isinstance(patterns, str) else patterns
    unverified = str(user.get("email_verified")).lower() == "false"
    return not unverified and any(fnmatchcase(email, pattern.lower()) for pattern in listed)


def _is_provider(section: object) -> bool:
    return isinstance(section, Mapping) and "client_id" in section
