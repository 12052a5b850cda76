module consumer {
  requires dev.heddle;
}
