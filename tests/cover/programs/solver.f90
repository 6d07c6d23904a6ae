module solver
contains
  subroutine relax(x)
    real :: x
    x = x / 2 ! RAN
  end subroutine
  subroutine never_called(x)
    real :: x
    x = 0 ! NEVER
  end subroutine
end module

program main
  use solver
  real :: x = 4
  call relax(x) ! RAN
  if (x > 3) then
    call never_called(x) ! NEVER
  end if
end program
