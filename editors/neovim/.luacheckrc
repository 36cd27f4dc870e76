std = "luajit"
max_line_length = 100
-- Options and variables are set by assigning to its fields.
globals = { "vim" }
