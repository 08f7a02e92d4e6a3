#!/usr/bin/env bash
# Makes a Python 3.15 environment that has R, the tests' R packages and rpy2.
#
#   setup-r.sh FOLDER [MORE_R_PACKAGES...]
#
# It uses conda-forge if micromamba, mamba or conda is there. Otherwise it uses Debian's R, in a
# venv of the Python that PYTHON names.
set -euo pipefail

python_version=3.15
folder=${1:?name a folder}
[[ $folder == /* ]] || folder=$PWD/$folder
packages=(MASS Matrix RANN bit bit64 caTools caret e1071 haven lme4 lubridate mlbench modeldata
  nnet recipes rpart rsample tibble units xts zoo "${@:2}")
# Debian has none of these, so there the tests use R's recorded answers.
conda_only=(butcher neuralnet parsnip tailor tune workflows)

fail() {
  echo "$1" >&2
  exit 1
}

in_folder() {
  PATH="$folder/bin:$PATH" "$@"
}

is_right_python() {
  [[ $("$1" --version 2>/dev/null) == "Python $python_version."* ]]
}

has_r_packages() {
  in_folder Rscript -e 'invisible(find.package(commandArgs(TRUE)))' "${packages[@]}" &>/dev/null
}

has_rpy2() {
  in_folder "$folder/bin/python" -c "import rpy2.robjects" &>/dev/null
}

# The R packages as an installer names them, after the prefix $1.
package_names() {
  printf "$1%s\n" "${packages[@]}" | tr '[:upper:]' '[:lower:]'
}

# An environment is kept if it has the right Python and $1, which marks the kind that is wanted.
# Upgrading one in place would leave behind what pip installed for the old Python.
remove_if_outdated() {
  if [[ -e $folder/$1 ]] && is_right_python "$folder/bin/python"; then
    return
  elif [[ -e $folder/conda-meta || -e $folder/pyvenv.cfg ]]; then
    echo "Rebuilding $folder for Python $python_version."
    rm -rf "$folder"
  elif [[ -e $folder ]]; then
    rmdir "$folder" || fail "$folder is not a Python environment. Name another folder."
  fi
}

from_conda_forge() {
  remove_if_outdated conda-meta
  local verb=create
  [[ ! -d $folder ]] || verb=install
  # conda-forge has no rpy2 for this Python. Compiling it needs zlib and liblzma-devel.
  "$conda" "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "python=$python_version" pip r-base=4.5 zlib liblzma-devel $(package_names r-)
}

from_debian() {
  local python=${PYTHON:-python3}
  is_right_python "$python" || fail "$python is not Python $python_version. Name one in PYTHON."
  if command -v apt-get >/dev/null; then
    # R itself, and what pip needs to compile rpy2 against it.
    local debs=(r-base-dev libffi-dev libtirpc-dev $(package_names r-cran-))
    if ! dpkg -s "${debs[@]}" &>/dev/null; then
      local as_root=sudo
      [[ $(id -u) != 0 ]] || as_root=
      $as_root apt-get update -qq
      $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${debs[@]}"
    fi
  elif ! has_r_packages; then
    fail "Install micromamba, or R with the packages ${packages[*]}, and try again."
  fi
  remove_if_outdated pyvenv.cfg
  "$python" -m venv "$folder"
}

install_rpy2() {
  # rpy2 3.6 calls R_getVar, which came with R 4.5.
  local rpy2 compiler
  rpy2=$(in_folder Rscript -e 'cat(if (getRversion() < "4.5") "rpy2==3.5.17" else "rpy2")')
  compiler=$(in_folder R CMD config CC)
  # Going back to 3.5 would leave the parts of 3.6 behind. A cached wheel may be for another R.
  in_folder python -m pip uninstall -qq -y rpy2 rpy2-rinterface rpy2-robjects
  CC=$compiler in_folder python -m pip install -q --no-cache-dir "$rpy2"
}

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
[[ -z $conda ]] || packages+=("${conda_only[@]}")

if ! is_right_python "$folder/bin/python" || ! has_r_packages; then
  if [[ -n $conda ]]; then from_conda_forge; else from_debian; fi
fi
has_rpy2 || install_rpy2
