hotheap_test_program(web_holder holder.c)
