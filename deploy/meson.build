subdir('systemd')
subdir('manual')
