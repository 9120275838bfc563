module samovar

go 1.24
