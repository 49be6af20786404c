# shellcheck shell=bash
# Sourced by quickstart and check.

listed_packages() {
    sed 's/#.*//' "$@" | xargs -n 1 | sort -u
}

# Prints the packages that the given lists name and no installed package is or provides.
missing_packages() {
    local present
    present=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ', ' '\n')
    listed_packages "$@" | grep -vxFf <(echo "$present") || true
}

can_install() {
    apt-get install --simulate --no-install-recommends "$@" >/dev/null 2>&1
}

# The lists have Debian 12's names. Prints those of its arguments that this release has too.
available_packages() {
    if can_install "$@"; then
        printf '%s\n' "$@"
        return
    fi
    local package
    for package; do
        if can_install "$package"; then
            echo "$package"
        else
            echo "Not available here, so what needs it will not work: $package" >&2
        fi
    done
}

# Installs what the given lists name, on Debian and Ubuntu. Elsewhere it only says what is needed.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs the equivalents of these Debian packages:"
        listed_packages "$@" | xargs | fold -s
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
    # One unreachable source need not matter.
    "${as_root[@]}" apt-get update -qq || true
    mapfile -t missing < <(available_packages "${missing[@]}")
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}
