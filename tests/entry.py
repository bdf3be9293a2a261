"""AppTest renders nothing for a script that ends in `st.App`, so it runs this one."""

from app import main

main()
