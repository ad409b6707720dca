# Splits the `sh` and `console` blocks of a page into files in `folder`: N.sh is a command, and
# N.shown what the page shows it to print.
/^```/ {
	language = language ? "" : substr($0, 4) " "
	next
}

function begin_command(text) {
	name = sprintf("%s/%03d", folder, ++count)
	print text >(name ".sh")
}

language == "sh " {
	if (is_in_document)
		print >(name ".sh")
	else
		begin_command($0)
	is_in_document = is_in_document ? $0 != "END" : /<<END$/
}

language == "console " {
	if (/^\$ /)
		begin_command(substr($0, 3))
	else
		print >(name ".shown")
}
