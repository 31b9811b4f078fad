module consumer {
    requires pgahead.stream;
    requires pgahead.wal;
}
