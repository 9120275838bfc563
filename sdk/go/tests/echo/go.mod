module echo

go 1.24

require samovar v0.0.0

replace samovar => ./.samovar/sdk/go
