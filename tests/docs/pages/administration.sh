# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
# It changes the system, so tests/system/guest runs it, as its last step.
[[ $(systemd-detect-virt) == qemu ]] || fail 'run tests/system/run'
cp /opt/first.deb ringtrace_0_amd64.deb
printf '[Service]\nExecStart=/opt/counter\n' >/etc/systemd/system/shop.service
systemctl daemon-reload
systemctl start shop

run_until 'ringtrace rm'
expect_last_output "$id.*counter"
run_until 'ssh'
await sh -c 'ringtrace ls | grep running'

echo '127.0.0.1 build1' >>/etc/hosts
mkdir -p ~/.ssh
ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
systemctl start ssh
ssh-keyscan -t ed25519 build1 >~/.ssh/known_hosts
run_until 'echo'
expect_last_output running

useradd alice
run_until 'ringtrace enrol'
await ringtrace enrol build1:7447
run_until 'ringtraced --enrol'
read -r key host_key < <(sed -n 's/.*--enrol [^ ]* //p' "$output")
run_until 'systemd-sysusers'

systemctl stop shop
dpkg --purge ringtrace >/dev/null
userdel ringtrace
tar -C / --no-overwrite-dir -xf /opt/installed.tar
hash -r
run_until
[[ $(systemctl is-enabled ringtraced) == enabled ]] || fail 'the service is not enabled'
ringtrace record --daemon -- timeout --foreground --preserve-status 2 /opt/counter >/dev/null
ringtrace report "$(ringtrace ls --json | jq -r '.traces[].id')" >"$output"
expect_last_output in_parent
