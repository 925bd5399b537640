/* Stands in for the app that loads the library. */
void Java_com_example_foo_Filter_run(unsigned frames);

int main(void)
{
    Java_com_example_foo_Filter_run(3000);
    return 0;
}
