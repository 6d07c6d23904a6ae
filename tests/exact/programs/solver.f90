module solver
contains
  subroutine relax(x)
    real, intent(inout) :: x
    x = x / 2 + 1
  end subroutine
end module

program run
  use solver
  real :: x = 0
  do i = 1, 77
    call relax(x)
  end do
  print *, x
end program
