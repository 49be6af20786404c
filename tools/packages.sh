# shellcheck shell=bash
# Sourced by quickstart and check.

# Prints the packages that the given lists name and no installed package is or provides.
missing_packages() {
    local present
    present=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ', ' '\n')
    sed 's/#.*//' "$@" | xargs -n 1 | sort -u | grep -vxFf <(echo "$present") || true
}

# Installs what the given lists name, on Debian and Ubuntu. Elsewhere it only says what is needed.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs the equivalents of these Debian packages:"
        sed 's/#.*//' "$@" | xargs -n 1 | sort -u | xargs | fold -s
        return
    fi

    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        }
        as_root=(sudo)
    fi
    # One unreachable source need not matter; the installation fails if it does.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}
