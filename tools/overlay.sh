# To be sourced. `overlay FOLDER HOST [OPTION...]` makes FOLDER an environment with the packages of the Python
# HOST and a build of Atlas of its own. It needs no network, and passes the options to pip.
overlay() {
  local folder=$1 host=$2 path
  "$host" -m venv --without-pip "$folder"
  packages=$("$folder/bin/python" -c 'import site; print(site.getsitepackages()[0])')
  "$host" -c 'import sys; print(*filter(None, sys.path), sep="\n")' >"$packages/host.pth"
  # NVIDIA's libraries are looked for in site-packages itself, and not along the path.
  while read -r path; do
    [ ! -d "$path/nvidia" ] || [ -e "$packages/nvidia" ] || ln -sfn "$path/nvidia" "$packages/nvidia"
  done <"$packages/host.pth"
  "$folder/bin/python" -m pip install -q --no-index --no-deps --no-build-isolation -e . \
    --config-settings=build-dir="$folder-native" "${@:3}"
}
